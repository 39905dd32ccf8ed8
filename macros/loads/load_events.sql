{% macro hidden_change_columns() %}
    {% do return("source_id text, event_id text, change_kind text, column_name text, parent_name text, old_column_name text, partner_name text,
        old_type text, new_type text, hint text, last_unchanged_at timestamp, is_unread boolean, resolution text") %}
{% endmacro %}


{# The events that hidden `changes` open and end, in the shape of outcomes(). A row with a `resolution` ends that event. A change that the
   contract already describes is let through only if it `is_unread`, since a reader of the old name would get nulls and no error. #}
{% macro load_outcomes(changes, logged_events, open_events, sources, policies, promises, revision, now) %}
    {% set name = "lower(coalesce(changes.old_column_name, changes.column_name))" %}
    with
        existing as (select * from {{ open_events }} as open_events where is_hidden),
        subjects as (
            select
                event_id,
                source_id,
                lower(coalesce(old_column_name, column_name)) as old_key,
                lower(column_name) as new_key,
                change_kind
            from {{ changes }} as changes
            where resolution is null
            union distinct
            select
                event_id,
                source_id,
                lower(coalesce(old_column_name, column_name)),
                lower(column_name),
                change_kind
            from existing
        ),
        promised as (
            select
                subjects.event_id,
                max(case when promises.is_current and promises.field_key = subjects.old_key then 1 else 0 end)
                = 1 as is_promised,
                max(
                    case
                        when subjects.change_kind = 'column_drop' and promises.field_key = subjects.old_key
                        then 1
                        when
                            subjects.change_kind = 'likely_rename'
                            and promises.is_current
                            and promises.field_key = subjects.new_key
                            and promises.old_key = subjects.old_key
                        then 1
                        else 0
                    end
                )
                = 1 as is_declared
            from subjects
            left join
                {{ promises }} as promises
                on subjects.source_id = promises.source_id
                and promises.field_key in (subjects.old_key, subjects.new_key)
            group by subjects.event_id
        ),
        opening as (
            select
                changes.*,
                promised.is_promised and changes.change_kind <> 'column_add' as is_contract_violation,
                sources.slo_tier,
                sources.contract_version,
                case
                    when changes.is_unread and promised.is_declared and not promised.is_promised
                    then 'auto_migrate'
                    else policies.action
                end as action,
                case
                    when changes.is_unread and promised.is_declared and not promised.is_promised
                    then 'the contract describes it'
                    else policies.policy_rule
                end as policy_rule
            from {{ changes }} as changes
            inner join promised on changes.event_id = promised.event_id
            inner join {{ sources }} as sources on changes.source_id = sources.source_id
            inner join
                {{ policies }} as policies
                on changes.source_id = policies.source_id
                and changes.change_kind = policies.change_kind
            where
                changes.resolution is null
                and not exists (
                    select 1 from {{ logged_events }} as logged where logged.event_id = changes.event_id
                )
                and not exists (
                    select 1
                    from existing
                    where
                        existing.source_id = changes.source_id
                        and existing.change_kind = changes.change_kind
                        and lower(coalesce(existing.old_column_name, existing.column_name)) = {{ name }}
                )
        ),
        endings as (
            select existing.event_id, changes.resolution
            from existing
            inner join {{ changes }} as changes on existing.event_id = changes.event_id
            where changes.resolution is not null
            union all
            select existing.event_id, 'contract_updated'
            from existing
            inner join promised on existing.event_id = promised.event_id
            inner join {{ sources }} as sources on existing.source_id = sources.source_id
            where
                sources.contract_version <> coalesce(existing.contract_version, '')
                and (
                    sources.adopted_events like '%' || substr(existing.event_id, 1, 8) || '%'
                    or (
                        not promised.is_promised
                        and (
                            existing.is_contract_violation
                            or (promised.is_declared and existing.change_kind = 'likely_rename')
                        )
                    )
                )
            union all
            {# The rename tells the story of its new column, unless only the add holds the models. #}
            select adds.event_id, 'superseded'
            from {{ open_events }} as adds
            inner join
                opening on adds.source_id = opening.source_id and adds.column_name = opening.column_name
            where
                adds.change_kind = 'column_add'
                and opening.change_kind = 'likely_rename'
                and (adds.pausing_kind is null or opening.action = 'pause_and_alert')
        )
    select
        {{ seawall.select_list(seawall.outcome_columns(), {
            "revision": revision, "recorded_at": now, "detected_at": now, "is_hidden": "true", "is_new": "true",
            "resolution": "case when action = 'auto_migrate' then 'auto_migrated' end",
        }, "opening", ["slo_tier", "action", "policy_rule", "contract_version", "is_contract_violation"] + seawall.parse_columns(seawall.hidden_change_columns()) | list) }}
    from opening
    union all
    select
        {{ seawall.select_list(seawall.outcome_columns(), {"event_id": "event_id", "is_new": "false", "resolution": "max(resolution)"}) }}
    from endings
    group by event_id
{% endmacro %}


{# Every field that a version of these sources' contracts has promised, by its path and its earlier one in lower case. #}
{% macro promised_paths(sources, logged_contracts, logged_fields) %}
    select
        sources.source_id,
        contracts.contract_id = sources.contract_id as is_current,
        lower(fields.field_name) as field_key,
        lower(
            case when fields.renamed_from like '%.%' then '' else coalesce(fields.parent_name || '.', '') end
            || fields.renamed_from
        ) as old_key
    from {{ sources }} as sources
    inner join {{ logged_contracts }} as contracts on sources.source_id = contracts.source_id
    inner join {{ logged_fields }} as fields on contracts.contract_id = fields.contract_id
{% endmacro %}


{# The findings without the columns that a loader adds for itself. A variant column is left to the scan, where there is one. #}
{% macro findings_past_loaders(findings, scanned_sources) %}
    {% set name = "lower(findings.column_name)" %}
    select *
    from {{ findings }} as findings
    where
        change_kind <> 'column_add'
        or not (
            {{ seawall.matches_pattern(name, seawall.literal(seawall.loader_pattern(["bookkeeping"]))) }}
            or (
                {{ seawall.matches_pattern(name, seawall.literal(seawall.loader_pattern(["variant"]))) }}
                and source_id in (select source_id from {{ scanned_sources }} as scanned)
            )
        )
{% endmacro %}


{# The columns that a contract need not list: a loader's own, and those that it has left empty. #}
{% macro excused_columns(new_columns, loads) %}
    select
        live.source_id,
        column_name,
        parent_name,
        data_type,
        is_ignored
        or {{ seawall.matches_pattern("lower(column_name)", seawall.literal(seawall.loader_pattern())) }}
        or {{ seawall.is_emptied("column_name") }} as is_ignored
    from {{ new_columns }} as live
    left join {{ loads }} as loads on live.source_id = loads.source_id
{% endmacro %}


{# Whether a row of the loads log, called `loads`, lists this column as emptied. #}
{% macro is_emptied(name) %}
    {% set line = seawall.literal("\n") %}
    {% do return("coalesce(replace(loads.emptied_columns, " ~ line ~ " || " ~ name ~ " || " ~ line ~ ", '') <> loads.emptied_columns, false)") %}
{% endmacro %}
