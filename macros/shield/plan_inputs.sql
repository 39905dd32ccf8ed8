{# The start of a statement: CTEs for the sources, and their live columns, promised fields, events and remaps. #}
{% macro shield_inputs(sources, has_record) %}
    {% set log, rows = seawall.log_relations(), [] %}
    {% set address = "source_id text, database_name text, schema_name text, table_name text, external_location text" %}
    {% set keys = seawall.parse_columns(address) | list %}
    {% for source in sources %}
        {% do rows.append(tojson(dict(source.items() | selectattr(0, "in", keys)))) %}
    {% endfor %}
    {{ seawall.postgres_planner_settings() ~ ";" if adapter.type() == "postgres" }}
    with
        shield_sources as ({{ seawall.json_rows(address, rows) }}),
        shield_live as (
            {{ seawall.checked_columns("shield_sources") if seawall.run_state().get("verdict") else seawall.catalog_now("shield_sources", sources) }}
        ),
        {% if has_record %}
            shield_fields as (
                select entries.source_id, fields.field_name, fields.field_number, fields.renamed_from
                from ({{ seawall.by_recency(log.sources) }}) as entries
                inner join {{ log.contract_fields }} as fields on entries.contract_id = fields.contract_id
                where
                    entries.recency = 1
                    and fields.parent_name is null
                    and entries.source_id in (select source_id from shield_sources)
            ),
            shield_events as (
                {{ seawall.plan_events(log.events, log.actions) }}
                and events.source_id in (select source_id from shield_sources)
            ),
            shield_remaps as (
                select source_id, old_name, new_name, remap_number
                from
                    (
                        {{ seawall.remaps_in_force(log.remaps, "shield_live", "(select * from shield_events where resolution is null)") }}
                    ) as confirmed
                union all
                {# A record that began after the rename could never have been told to remap it. #}
                select *
                from ({{ seawall.declared_remaps("shield_live", "shield_fields") }}) as declared
                where
                    not exists (
                        select 1
                        from {{ log.columns }} as logged
                        where
                            logged.source_id = declared.source_id
                            and lower(logged.column_name) = lower(declared.old_name)
                    )
            )
        {% else %}
            shield_fields as ({{ seawall.declared_fields(sources) }}),
            shield_events as ({{ seawall.no_rows(seawall.outcome_columns()) }}),
            shield_remaps as ({{ seawall.declared_remaps("shield_live", "shield_fields") }})
        {% endif %}
{% endmacro %}


{# The live columns by the last check. #}
{% macro checked_columns(wanted) %}
    {% set log = seawall.log_relations() %}
    select looks.source_id, logged.column_name, logged.column_number, logged.data_type
    from ({{ seawall.by_recency(log.tables) }}) as looks
    inner join
        {{ log.columns }} as logged
        on looks.source_id = logged.source_id
        and looks.fingerprint = logged.fingerprint
    where
        looks.recency = 1
        and looks.state = 'present'
        and logged.parent_name is null
        and looks.source_id in (select source_id from {{ wanted }})
{% endmacro %}


{# The live columns in an invocation that makes no check, and may write nothing. #}
{% macro catalog_now(wanted, sources) %}
    with seen as ({{ seawall.catalog_rows(sources) }})
    select observed.source_id, seen.column_name, seen.column_number, seen.data_type
    from ({{ seawall.observed_tables(wanted, "seen") }}) as observed
    inner join
        seen
        on observed.database_name = seen.database_name
        and observed.schema_name = seen.schema_name
        and observed.table_name = seen.table_name
    where observed.state = 'present' and seen.column_name is not null
{% endmacro %}


{# The top-level fields of a source's highest live contract, as the project has it. #}
{% macro followed_fields(source) %}
    {% set has_contract = source.columns is not none or source.file_hash %}
    {% set versions = seawall.declared_versions(source, seawall.resolve_entry(source)) if has_contract else [] %}
    {% set followed = seawall.versions_in_force(versions, [], {}).entry.contract_id %}
    {% do return(versions | selectattr("contract_id", "eq", followed) | sum(attribute="fields", start=[]) | rejectattr("parent_name") | list) %}
{% endmacro %}


{% macro declared_fields(sources) %}
    {% set rows, keys = [], ["field_name", "field_number", "renamed_from"] %}
    {% for source in sources %}
        {% for field in seawall.followed_fields(source) %}
            {% do rows.append(tojson(dict(field.items() | selectattr(0, "in", keys), source_id=source.source_id))) %}
        {% endfor %}
    {% endfor %}
    {% set definition = "source_id text, field_name text, field_number integer, renamed_from text" %}
    {{ seawall.json_rows(definition, rows) if rows else seawall.no_rows(definition) }}
{% endmacro %}


{# What stands in for the remaps where there is no record: each rename that the contract declares and the table has made. #}
{% macro declared_remaps(live, fields) %}
    select
        live.source_id,
        {{ seawall.spelled_like("fields.renamed_from", "live.column_name") }} as old_name,
        live.column_name as new_name,
        fields.field_number as remap_number
    from {{ fields }} as fields
    inner join
        {{ live }} as live
        on fields.source_id = live.source_id
        and lower(fields.field_name) = lower(live.column_name)
    left join
        {{ live }} as kept
        on fields.source_id = kept.source_id
        and lower(fields.renamed_from) = lower(kept.column_name)
    where fields.renamed_from is not null and kept.source_id is null
{% endmacro %}


{# Contracts are mostly written in lower case, and Snowflake stores a bare name in upper. #}
{% macro spelled_like(name, column_name) %}
    {% if seawall.dialect() == "snowflake" %}
        case
            when
                {{ column_name }} = upper({{ column_name }})
                and {{ seawall.matches_pattern(name, "'^[a-z_][a-z0-9_]*$'") }}
            then upper({{ name }})
            else {{ name }}
        end
    {% else %} {{ name }}
    {% endif %}
{% endmacro %}


{% macro plan_events(logged_events, logged_actions) %}
    select
        events.source_id,
        events.change_kind,
        events.column_name,
        events.old_column_name,
        events.is_contract_violation,
        resolves.resolution
    from {{ logged_events }} as events
    left join
        ({{ seawall.first_actions(logged_actions, "resolve") }}) as resolves
        on events.event_id = resolves.event_id
    where
        events.parent_name is null
        and events.change_kind in ('column_add', 'certain_rename', 'likely_rename', 'contract_mismatch')
{% endmacro %}
