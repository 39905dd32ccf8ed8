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
