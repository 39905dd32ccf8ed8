{# Each watched source as catalog_tables() shows it now. A name is matched as the warehouse resolves it. #}
{% macro observed_tables(sources, tables) %}
    with
        {# The catalog lists a file under its location, with no database or schema. #}
        wanted as (
            select
                source_id,
                case when external_location is null then database_name else '' end as database_name,
                case when external_location is null then schema_name else '' end as schema_name,
                coalesce(external_location, table_name) as table_name
            from {{ sources }}
        ),

        visible_schemas as (
            select distinct sources.source_id
            from wanted as sources
            inner join
                (select distinct database_name, schema_name from {{ tables }}) as found
                on lower(sources.database_name) = lower(found.database_name)
                and lower(sources.schema_name) = lower(found.schema_name)
                and {{ seawall.dialect("resolves_to", "sources.schema_name", "found.schema_name") }}
        ),

        name_matches as (
            select
                sources.source_id,
                found.*,
                found.schema_name = sources.schema_name and found.table_name = sources.table_name as is_exact,
                count(*) over (partition by sources.source_id) as match_count
            from wanted as sources
            inner join
                {{ tables }} as found
                on lower(sources.database_name) = lower(found.database_name)
                and lower(sources.schema_name) = lower(found.schema_name)
                and lower(sources.table_name) = lower(found.table_name)
                and {{ seawall.dialect("resolves_to", "sources.schema_name", "found.schema_name") }}
                and {{ seawall.dialect("resolves_to", "sources.table_name", "found.table_name") }}
        )

    select
        sources.source_id,
        visible_schemas.source_id is not null as is_visible,
        case when found.source_id is null then 'missing' else coalesce(found.problem, 'present') end as state,
        {{ seawall.first_sentence([
            ("visible_schemas.source_id is null", "schema {sources.database_name}.{sources.schema_name} does not exist or this role cannot see it"),
            ("found.source_id is null", "{coalesce(nullif(sources.schema_name, '') || '.', '')}{sources.table_name} does not exist" ~ seawall.warehouse().missing_note),
            ("true", "{found.detail}"),
        ]) }}
        as detail,
        found.database_name,
        found.schema_name,
        found.table_name,
        case when found.problem is null then found.table_identity end as table_identity,
        case when found.problem is null then found.fingerprint end as fingerprint
    from wanted as sources
    left join visible_schemas on sources.source_id = visible_schemas.source_id
    left join
        name_matches as found
        on sources.source_id = found.source_id
        and (found.is_exact or found.match_count = 1)
{% endmacro %}


{# The rows to add to the tables log. What could not be seen is carried over from the row before, so a table's
   newest row always holds its last known columns. A table whose schema was there and is gone is missing, unless this
   check `is_skipped` it. #}
{% macro new_table_versions(observed, latest_tables, last_checks) %}
    with

        {% set is_known = "(observed.is_visible or (latest.fingerprint is not null and not coalesce(observed.is_skipped, false)))" %}
        carried_over as (
            select
                observed.source_id,
                case
                    when {{ is_known }} then observed.state else coalesce(latest.state, 'unseen')
                end as state,
                {{ is_known }} as is_visible,
                observed.detail,
                {% for name in ["database_name", "schema_name", "table_name", "table_identity", "fingerprint"] %}
                    case
                        when observed.fingerprint is null then latest.{{ name }} else observed.{{ name }}
                    end as {{ name }},
                {% endfor %}
                {{ seawall.last_good_check("latest", "last_check") }} as last_checked_at
            from {{ observed }} as observed
            left join {{ latest_tables }} as latest on observed.source_id = latest.source_id
            left join {{ last_checks }} as last_check on observed.source_id = last_check.source_id
        )

    select carried_over.*
    from carried_over
    left join {{ latest_tables }} as latest on carried_over.source_id = latest.source_id
    where
        latest.source_id is null
        {% for name in ["state", "is_visible", "detail", "database_name", "schema_name", "table_name", "table_identity", "fingerprint"] %}
            or carried_over.{{ name }} is distinct from latest.{{ name }}
        {% endfor %}

    union all

    select latest.source_id, 'unwatched', false, null, null, null, null, null, null, null
    from {{ latest_tables }} as latest
    where not exists (select 1 from {{ observed }} as observed where observed.source_id = latest.source_id)
{% endmacro %}
