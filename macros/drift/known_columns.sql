{# Names what an event or a finding is about, so that the two can be joined from one check to the next. #}
{% macro column_key(parent_name, column_name) -%}
    'column:' || coalesce({{ parent_name }}, '') || ':' || {{ column_name }}
{%- endmacro %}


{% macro event_key(event) %}
    {{ seawall.first_rule([
        (event ~ ".change_type = 'column_drop'", "'dropped:' || " ~ event ~ ".event_id"),
        (event ~ ".change_type = 'column_reorder'", "'order'"),
        (event ~ ".column_name is null", "'table'"),
        (event ~ ".change_type = 'contract_mismatch'", "'field:' || lower(" ~ event ~ ".column_name)"),
        ("true", seawall.column_key(event ~ ".parent_name", event ~ ".column_name")),
    ]) }}
{% endmacro %}


{# Each column as it was last seen (last_*) and as it was last accepted (accepted_*). No baseline is stored: the
   accepted state is the last seen one with the unresolved events undone, so resolving an event moves it. #}
{% macro known_columns(old_columns, open_events, logged_columns) %}
    with
        undone as (
            select
                source_id,
                coalesce(parent_name, '') as parent_name,
                column_name,
                max(case when change_type = 'column_add' then 1 end) as is_unaccepted,
                max(case when change_type = 'column_rename' then old_column_name end) as accepted_name,
                max(case when change_type = 'column_rename' then change_kind end) as rename_kind,
                max(case when change_type = 'column_rename' then detected_at end) as renamed_at,
                max(case when change_type = 'type_change' then old_type end) as accepted_type,
                max(case when change_type = 'nullability_change' then 1 end) as is_nullability_flipped
            from {{ open_events }}
            group by source_id, coalesce(parent_name, ''), column_name
        ),

        reorders as (
            select source_id, old_fingerprint, detected_at
            from {{ open_events }}
            where change_type = 'column_reorder'
        )

    select
        seen.source_id,
        {{ seawall.column_key("seen.parent_name", "seen.column_name") }} as column_key,
        seen.parent_name,
        seen.column_identity,
        seen.column_name as last_name,
        seen.data_type as last_type,
        seen.is_nullable as last_is_nullable,
        seen.column_number as last_number,
        case
            when undone.is_unaccepted is null then coalesce(undone.accepted_name, seen.column_name)
        end as accepted_name,
        coalesce(undone.accepted_type, seen.data_type) as accepted_type,
        seen.is_nullable = (undone.is_nullability_flipped is null) as accepted_is_nullable,
        case
            when reorders.source_id is null then seen.column_number else unordered.column_number
        end as accepted_number,
        undone.rename_kind,
        {{ seawall.literal(none) }} as partner_name
    from {{ old_columns }} as seen
    left join
        undone
        on seen.source_id = undone.source_id
        and seen.parent_name = undone.parent_name
        and seen.column_name = undone.column_name
    left join reorders on seen.source_id = reorders.source_id
    left join
        {{ logged_columns }} as unordered
        on reorders.source_id = unordered.source_id
        and reorders.old_fingerprint = unordered.fingerprint
        and seen.parent_name = coalesce(unordered.parent_name, '')
        {# The name that the column had just before the reorder. #}
        and case
            when undone.renamed_at < reorders.detected_at
            then seen.column_name
            else coalesce(undone.accepted_name, seen.column_name)
        end
        = unordered.column_name
    where not seen.is_ignored

    union all
    {% set definition = "source_id text, column_key text, parent_name text, column_identity integer, last_name text, last_type text, last_is_nullable boolean,
        last_number integer, accepted_name text, accepted_type text, accepted_is_nullable boolean, accepted_number integer, rename_kind text, partner_name text" %}

    select
        {{ seawall.select_list(definition, {
            "source_id": "source_id", "column_key": seawall.event_key("drops"), "parent_name": "coalesce(parent_name, '')", "partner_name": "partner_name",
            "accepted_name": "column_name", "accepted_type": "old_type", "accepted_is_nullable": "old_is_nullable",
        }) }}
    from {{ open_events }} as drops
    where drops.change_type = 'column_drop' and drops.source_id in (select source_id from {{ old_columns }})
{% endmacro %}
