{# Each logged event with its first acknowledgement and resolution, and whether it pauses: under today's rules, or
   because its pause was kept against an entry that may come from an older checkout. #}
{% macro event_states(logged_events, logged_actions, policies) %}
    with
        pausing_kinds as (select source_id, change_kind from {{ policies }} where action = 'pause_and_alert'),

        kept as (select distinct source_id, kept_pauses from {{ policies }} where kept_pauses is not null)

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
            when resolves.event_id is null
            then
                coalesce(
                    own.change_kind,
                    inherited.change_kind,
                    case when kept.source_id is not null then events.inherited_kind end,
                    case when kept.kept_pauses like '%' || events.event_id || '%' then events.change_kind end
                )
        end as pausing_kind
    from {{ logged_events }} as events
    inner join ({{ seawall.rule_change_kinds() }}) as kinds on events.change_kind = kinds.change_kind
    left join
        ({{ seawall.first_actions(logged_actions, "resolve") }}) as resolves
        on events.event_id = resolves.event_id
    left join ({{ seawall.first_actions(logged_actions, "ack") }}) as acks on events.event_id = acks.event_id
    left join
        pausing_kinds as own on events.source_id = own.source_id and events.change_kind = own.change_kind
    left join
        pausing_kinds as inherited
        on events.source_id = inherited.source_id
        and events.inherited_kind = inherited.change_kind
    left join kept on events.source_id = kept.source_id
{% endmacro %}


{# Each event's first action of one kind. Few events have two, and sorting only theirs is much quicker. #}
{% macro first_actions(logged_actions, action) %}
    {% set columns = "event_id, resolution, acted_at, acted_by, note" %}
    {% set of_this_kind = logged_actions ~ " as actions where action = '" ~ action ~ "'" %}
    with repeated as (select event_id from {{ of_this_kind }} group by event_id having count(*) > 1)

    select {{ columns }}
    from {{ of_this_kind }} and not exists (select 1 from repeated where repeated.event_id = actions.event_id)
    union all
    select {{ columns }}
    from
        (
            select *, row_number() over (partition by event_id order by acted_at, acted_by) as attempt
            from {{ of_this_kind }} and event_id in (select event_id from repeated)
        ) as numbered
    where attempt = 1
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
        when {{ change_type }} = 'gate_failure'
        then
            'gate '
            || {{ event }}.gate_name
            || case when {{ event }}.is_unrun then ' could not run: ' else ' failed: ' end
            || {{ event }}.gate_detail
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


{# The rows of event_states() that have no resolution, without working through the whole history. #}
{% macro open_events(logged_events, logged_actions, policies) %}
    with
        unresolved as (
            select *
            from {{ logged_events }} as events
            where
                not exists (
                    select 1
                    from {{ logged_actions }} as actions
                    where actions.event_id = events.event_id and actions.action = 'resolve'
                )
        ),

        unresolved_actions as (
            select * from {{ logged_actions }} as actions where event_id in (select event_id from unresolved)
        )

    select *
    from ({{ seawall.event_states("unresolved", "unresolved_actions", policies) }}) as states
{% endmacro %}


{# CTEs over the log itself, for the hook and the operations, which cannot count on any model:
   current_sources, source_policies and open_events. #}
{% macro open_record_ctes() %}
    {% set log = seawall.log_relations() %}
    current_sources as ({{ seawall.current_sources(log.sources, log.contracts) }}),
    source_policies as ({{ seawall.policies("current_sources") }}),
    open_events as ({{ seawall.open_events(log.events, log.actions, "source_policies") }})
{% endmacro %}
