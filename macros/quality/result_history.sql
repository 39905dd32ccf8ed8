{# The gate failures that someone accepted, each with the time for which it was open. #}
{% macro accepted_gate_failures(logged_events, logged_actions) %}
    select
        events.source_id,
        events.gate_name,
        events.change_kind,
        coalesce(events.is_unrun, false) as is_unrun,
        events.gate_detail,
        events.check_id,
        events.revision,
        events.recorded_at,
        actions.acted_at as resolved_at
    from {{ logged_events }} as events
    inner join {{ logged_actions }} as actions on events.event_id = actions.event_id
    where events.gate_name is not null and actions.resolution in ('accepted', 'remapped')
{% endmacro %}


{# What a gate's event is about, as results_with_history() says it of a result. #}
{% macro event_failure_kind(event) -%}
    {{ seawall.first_sentence([(event ~ ".is_unrun", "unrun"), (event ~ ".change_kind = 'rows_quarantined'", "quarantining"), ("true", "failing")]) }}
{%- endmacro %}


{# A run's results beside the log:
   failure_kind of a blocking gate: failing, quarantining or unrun
   cause        the detail, as an event gives it
   is_overtaken whether another check has measured the gate later
   is_accepted  whether someone accepted this kind of failure, and the gate has had it ever since #}
{% macro results_with_history(results, logged_results, accepted_failures) %}
    with
        own as (
            select
                *,
                case
                    when is_unrun then {{ seawall.replace_matches("detail", "[.]+$", "") }} else detail
                end as cause,
                case
                    when mode = 'block' and is_unrun
                    then 'unrun'
                    when mode = 'block' and outcome = 'fail'
                    then case when is_quarantining then 'quarantining' else 'failing' end
                end as failure_kind
            from {{ results }} as results
        ),

        {# A time ahead of the clock was a wrong clock, which must not silence the gate until then. #}
        overtaken as (
            select distinct own.source_id, own.gate_name
            from own
            inner join
                {{ logged_results }} as logged
                on own.source_id = logged.source_id
                and own.gate_name = logged.gate_name
            where
                logged.check_id is distinct from own.check_id
                and logged.scanned_at > own.scanned_at
                and logged.scanned_at <= {{ seawall.dialect("now") }}
        ),

        {# The event of an unrun gate stands for all that then had its cause. #}
        accepted_gates as (
            select
                accepted.source_id,
                coalesce(opening.gate_name, accepted.gate_name) as gate_name,
                {{ seawall.event_failure_kind("accepted") }} as failure_kind,
                accepted.gate_detail,
                accepted.revision,
                opening.rule_hash,
                opening.scanned_at
            from {{ accepted_failures }} as accepted
            left join
                {{ logged_results }} as opening
                on accepted.source_id = opening.source_id
                and accepted.check_id = opening.check_id
                and (
                    accepted.gate_name = opening.gate_name
                    or (
                        accepted.is_unrun
                        and accepted.gate_detail
                        = {{ seawall.replace_matches("opening.detail", "[.]+$", "") }}
                    )
                )
        ),

        {# Under the very rule that was accepted, neither another checkout's pass nor a slow run's ends the acceptance. #}
        still_accepted as (
            select distinct own.source_id, own.gate_name
            from own
            inner join
                accepted_gates
                on own.source_id = accepted_gates.source_id
                and own.gate_name = accepted_gates.gate_name
                and own.failure_kind = accepted_gates.failure_kind
            left join
                {{ logged_results }} as later
                on own.source_id = later.source_id
                and own.gate_name = later.gate_name
                and later.revision >= accepted_gates.revision
                and (later.outcome in ('pass', 'warn') or (own.failure_kind = 'unrun' and not later.is_unrun))
                and not coalesce(
                    own.rule_hash = accepted_gates.rule_hash
                    and (later.rule_hash <> own.rule_hash or later.scanned_at < accepted_gates.scanned_at),
                    false
                )
            where
                later.source_id is null
                and (own.failure_kind <> 'unrun' or own.cause = accepted_gates.gate_detail)
        )

    select
        own.*,
        overtaken.source_id is not null as is_overtaken,
        still_accepted.source_id is not null as is_accepted
    from own
    {% for name in ["overtaken", "still_accepted"] %}
        left join {{ name }} on own.source_id = {{ name }}.source_id and own.gate_name = {{ name }}.gate_name
    {% endfor %}
{% endmacro %}
