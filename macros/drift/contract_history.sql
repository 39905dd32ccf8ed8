{# What any published version of each compared source has ever promised about a column. #}
{% macro past_promises(compared, logged_contracts, logged_fields) %}
    select
        contracts.source_id,
        lower(fields.field_name) as field_key,
        max(case when fields.is_nullable then 0 else 1 end) = 1 as was_required
    from {{ logged_contracts }} as contracts
    inner join {{ logged_fields }} as fields on contracts.contract_id = fields.contract_id
    where
        contracts.source_id in (select source_id from {{ compared }} where contract_id is not null)
        and coalesce(contracts.status, '') not in ('draft', 'review')
    group by contracts.source_id, lower(fields.field_name)
{% endmacro %}


{# The renames that any version has declared, a draft too. #}
{% macro declared_renames(logged_contracts, logged_fields) %}
    select distinct
        contracts.source_id, lower(fields.renamed_from) as old_key, lower(fields.field_name) as new_key
    from {{ logged_contracts }} as contracts
    inner join {{ logged_fields }} as fields on contracts.contract_id = fields.contract_id
    where fields.renamed_from is not null
{% endmacro %}


{# The sources with two live versions whose table now fits the other one better. A table that keeps both follows
   the higher. One that keeps neither stays with its own, so that a migration that is half done shows as drift. #}
{% macro version_switches(work, logged_sources, logged_tables, logged_contracts, logged_fields, logged_columns, revision) %}
    {% call seawall.step(work, "undecided") %}
            select
                entries.source_id,
                entries.contract_id,
                entries.other_contract_id,
                entries.ignore_pattern,
                entries.revision = {{ revision }} as is_new_entry,
                observed.fingerprint as new_fingerprint,
                false as has_column_identity
            from ({{ seawall.newest(logged_sources) }}) as entries
            inner join
                ({{ seawall.newest(logged_tables) }}) as observed on entries.source_id = observed.source_id
            where
                entries.other_contract_id is not null
                and (entries.revision = {{ revision }} or observed.revision = {{ revision }})
    {% endcall %}

    {# Each version stands in for a source of its own, so that one pass checks both. #}
    {% call seawall.step(work, "candidates") %}
            select
                contracts.contract_id as source_id,
                contracts.source_id as real_source_id,
                contracts.contract_id,
                contracts.contract_id as previous_contract_id,
                contracts.allows_additional_fields,
                contracts.version_key,
                undecided.new_fingerprint,
                false as is_first_sight
            from {{ work.undecided }} as undecided
            inner join {{ logged_contracts }} as contracts on undecided.source_id = contracts.source_id
            where contracts.contract_id in (undecided.contract_id, undecided.other_contract_id)
    {% endcall %}

    {% call seawall.step(work, "candidate_columns") %}
        select candidates.source_id, live.column_name, live.parent_name, live.data_type, live.is_ignored
        from {{ work.candidates }} as candidates
        inner join ({{ seawall.compared_columns(work.undecided, logged_columns, "new") }}) as live on candidates.real_source_id = live.source_id
    {% endcall %}

    {% do seawall.parse_types(work, ["select data_type from " ~ work.candidate_columns, seawall.promised_types(work.candidates, logged_fields)]) %}
    {% do seawall.contract_checks(work, work.candidates, logged_fields, work.candidate_columns, work.types) %}

    {% call seawall.step(work, "version_switches") %}
        with scores as (
            select candidates.contract_id, candidates.version_key, count(checks.violation) as violations
            from {{ work.candidates }} as candidates
            left join {{ work.contract_checks }} as checks on candidates.source_id = checks.source_id
            group by candidates.contract_id, candidates.version_key
        )
    select undecided.source_id
    from {{ work.undecided }} as undecided
    inner join scores as own on undecided.contract_id = own.contract_id
    inner join scores as other on undecided.other_contract_id = other.contract_id
    where
        undecided.new_fingerprint is not null
        and (
            (other.violations < own.violations and (other.violations = 0 or undecided.is_new_entry))
            or (other.violations = 0 and other.version_key > own.version_key)
        )
    {% endcall %}
{% endmacro %}


{% macro promised_types(compared, logged_fields) %}
    select data_type
    from {{ logged_fields }} as fields
    where contract_id in (select contract_id from {{ compared }})
{% endmacro %}
