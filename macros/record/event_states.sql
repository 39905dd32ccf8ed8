{# Each logged event with its first acknowledgement and resolution, and whether it pauses under today's rules. #}
{% macro event_states(logged_events, logged_actions, policies) %}
    with
        first_actions as (
            select *
            from
                (
                    select
                        *,
                        row_number() over (
                            partition by event_id, action order by acted_at, acted_by
                        ) as attempt
                    from {{ logged_actions }}
                ) as numbered
            where attempt = 1
        ),

        pausing_kinds as (select source_id, change_kind from {{ policies }} where action = 'pause_and_alert')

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
        end as status,
        case
            when resolves.event_id is null then coalesce(own.change_kind, inherited.change_kind)
        end as pausing_kind
    from {{ logged_events }} as events
    inner join ({{ seawall.rule_change_kinds() }}) as kinds on events.change_kind = kinds.change_kind
    left join first_actions as acks on events.event_id = acks.event_id and acks.action = 'ack'
    left join first_actions as resolves on events.event_id = resolves.event_id and resolves.action = 'resolve'
    left join
        pausing_kinds as own on events.source_id = own.source_id and events.change_kind = own.change_kind
    left join
        pausing_kinds as inherited
        on events.source_id = inherited.source_id
        and events.inherited_kind = inherited.change_kind
{% endmacro %}


{% macro event_summary(event, change_type) %}
    {% set name, old_type, new_type = event ~ ".column_name", event ~ ".old_type", event ~ ".new_type" %}
    case
        when {{ change_type }} = 'column_add'
        then {{ name }} || ' added (' || {{ new_type }} || ')'
        when {{ change_type }} = 'column_drop'
        then {{ name }} || ' dropped (was ' || {{ old_type }} || ')'
        when {{ change_type }} = 'column_rename'
        then {{ event }}.old_column_name || ' renamed to ' || {{ name }}
        when {{ change_type }} = 'type_change'
        then {{ name }} || ' changed from ' || {{ old_type }} || ' to ' || {{ new_type }}
        when {{ change_type }} = 'nullability_change'
        then
            {{ name }}
            || case when {{ event }}.new_is_nullable then ' now allows nulls' else ' is now NOT NULL' end
        when {{ change_type }} = 'column_reorder'
        then 'columns reordered'
        when {{ change_type }} = 'table_drop'
        then 'table dropped'
        when {{ change_type }} = 'access_lost'
        then 'table can no longer be read'
        when {{ name }} is null
        then 'table is under contract but missing'
        when {{ new_type }} is null
        then {{ name }} || ' is in the contract but missing'
        when {{ old_type }} is null
        then {{ name }} || ' is not in the contract, which allows no other columns'
        else {{ name }} || ' is ' || {{ new_type }} || ' but the contract says ' || {{ old_type }}
    end
{% endmacro %}


{# The events that have no resolution, for callers that would otherwise work through the whole history. #}
{% macro unresolved_events(logged_events, logged_actions) %}
    select *
    from {{ logged_events }} as events
    where
        not exists (
            select 1
            from {{ logged_actions }} as actions
            where actions.event_id = events.event_id and actions.action = 'resolve'
        )
{% endmacro %}


{# CTEs over the log itself, for the hook and the operations, which cannot count on any model:
   current_sources, source_policies and open_events. #}
{% macro open_record_ctes() %}
    {% set log = seawall.log_relations() %}
    current_sources as ({{ seawall.current_sources(log.sources, log.contracts) }}),
    source_policies as ({{ seawall.policies("current_sources") }}),
    unresolved as ({{ seawall.unresolved_events(log.events, log.actions) }}),
    unresolved_actions as (
        select * from {{ log.actions }} where event_id in (select event_id from unresolved)
    ),
    open_events as ({{ seawall.event_states("unresolved", "unresolved_actions", "source_policies") }})
{% endmacro %}
