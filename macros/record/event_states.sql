{# Each event with its first acknowledgement and resolution. #}
{% macro event_states(logged_events, logged_actions) %}
    select
        events.*,
        kinds.change_type,
        kinds.change_class,
        {{ seawall.event_summary("events", "kinds.change_type") }} as summary,
        acks.acted_at as acknowledged_at,
        acks.acted_by as acknowledged_by,
        acks.note as acknowledged_note,
        resolves.acted_at as resolved_at,
        resolves.acted_by as resolved_by,
        resolves.note as resolved_note,
        resolves.resolution,
        case
            when resolves.event_id is not null
            then 'resolved'
            when acks.event_id is not null
            then 'acknowledged'
            else 'open'
        end as status
    from
        {{ logged_events }} as events
        {% for action in ["resolve", "ack"] %}
            {{ seawall.left_join() }} ({{ seawall.first_actions(logged_actions, action) }}) as {{ action }}s
            on events.event_id = {{ action }}s.event_id
        {% endfor %}
        {{ seawall.left_join() }} ({{ seawall.rule_change_kinds() }}) as kinds
        on events.change_kind = kinds.change_kind
        {{ seawall.where_joined("events.change_kind is not null") }}
{% endmacro %}


{# Each event's first action of one kind. #}
{% macro first_actions(logged_actions, action) %}
    select event_id, resolution, acted_at, acted_by, note
    from
        (
            select *, row_number() over (partition by event_id order by acted_at, acted_by) as attempt
            from {{ logged_actions }} as actions
            where action = '{{ action }}'
        ) as numbered
    where attempt = 1
{% endmacro %}


{% macro event_summary(event, change_type) %}
    {% set name, old_type, new_type = event ~ ".column_name", event ~ ".old_type", event ~ ".new_type" %}
    case
        {{ change_type }}
        when 'column_add'
        then {{ name }} || ' added (' || {{ new_type }} || ')'
        when 'column_drop'
        then {{ name }} || ' dropped (was ' || {{ old_type }} || ')'
        when 'column_rename'
        then {{ event }}.old_column_name || ' renamed to ' || {{ name }}
        when 'type_change'
        then {{ name }} || ' changed from ' || {{ old_type }} || ' to ' || {{ new_type }}
        when 'nullability_change'
        then
            {{ name }}
            || case when {{ event }}.new_is_nullable then ' now allows nulls' else ' is now NOT NULL' end
        when 'column_reorder'
        then 'columns reordered'
        when 'gate_failure'
        then
            'gate '
            || {{ event }}.gate_name
            || case when {{ event }}.is_unrun then ' could not run: ' else ' failed: ' end
            || {{ event }}.gate_detail
        when 'table_drop'
        then 'table dropped'
        when 'access_lost'
        then 'table can no longer be read'
        else
            case
                when {{ name }} is null
                then 'table is under contract but missing'
                when {{ new_type }} is null
                then {{ name }} || ' is in the contract but missing'
                when {{ old_type }} is null
                then {{ name }} || ' is not in the contract, which allows no other columns'
                else {{ name }} || ' is ' || {{ new_type }} || ' but the contract says ' || {{ old_type }}
            end
    end
{% endmacro %}


{# The events that have no resolution, each with the kind of change for which it pauses, if any: under today's rules, or
   because its pause was kept against an entry that may come from an older checkout. #}
{% macro unresolved_events(logged_events, logged_actions, policies) %}
    with
        pausing as (
            select source_id || ' ' || change_kind as kind
            from {{ policies }}
            where action = 'pause_and_alert'
        ),

        kept as (select distinct source_id, kept_pauses from {{ policies }} where kept_pauses is not null),

        unresolved as (
            select events.*
            from
                {{ logged_events }} as events
                {{ seawall.left_join() }} (
                    select event_id from {{ logged_actions }} as actions where action = 'resolve'
                ) as resolves
                on events.event_id = resolves.event_id
                {{ seawall.where_joined("events.event_id is not null and resolves.event_id is null") }}
        )

    select
        events.*,
        case
            when events.source_id || ' ' || change_kind in (select kind from pausing)
            then change_kind
            when events.source_id || ' ' || inherited_kind in (select kind from pausing)
            then inherited_kind
            when kept.source_id is not null and inherited_kind is not null
            then inherited_kind
            when kept_pauses like '%' || event_id || '%'
            then change_kind
        end as pausing_kind
    from
        unresolved as events
        {{ seawall.left_join() }} kept on events.source_id = kept.source_id
        {{ seawall.where_joined("event_id is not null") }}
{% endmacro %}


{# unresolved_events() with the columns of event_states(), without working through the whole history. #}
{% macro open_events(logged_events, logged_actions, policies) %}
    with
        standing as ({{ seawall.unresolved_events(logged_events, logged_actions, policies) }}),

        their_actions as (
            select actions.*
            from
                {{ logged_actions }} as actions
                {{ seawall.left_join() }} standing on actions.event_id = standing.event_id
                {{ seawall.where_joined("actions.event_id = standing.event_id") }}
        )

        {{ seawall.event_states("standing", "their_actions") }}
{% endmacro %}


{# CTEs over the log itself, for the hook and the operations, which cannot count on any model:
   current_sources, source_policies and open_events. #}
{% macro open_record_ctes() %}
    {% set log = seawall.log_relations() %}
    current_sources as ({{ seawall.current_sources(log.sources, log.contracts) }}),
    source_policies as ({{ seawall.policies("current_sources") }}),
    open_events as ({{ seawall.open_events(log.events, log.actions, "source_policies") }})
{% endmacro %}
