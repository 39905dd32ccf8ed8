{# The gate failures that someone accepted, each with the time for which it stood. #}
{% macro accepted_gate_failures(logged_events, logged_actions) %}
    select
        events.source_id,
        events.gate_name,
        events.change_kind,
        events.revision,
        events.recorded_at,
        actions.acted_at as resolved_at
    from {{ logged_events }} as events
    inner join {{ logged_actions }} as actions on events.event_id = actions.event_id
    where events.gate_name is not null and actions.resolution in ('accepted', 'remapped')
{% endmacro %}


{# The events that these results open and end, in the shape of outcomes(). A blocking gate that fails has one event
   until it passes: accepting that event does not make the next run open another. The event of a gate whose rows are
   quarantined does not pause, and gives way to one that does if the table must be held after all. #}
{% macro gate_outcomes(results, logged_results, open_events, accepted_failures, sources, revision, now) %}
    {% set was_quarantining = "coalesce(change_kind = 'rows_quarantined', false)" %}
    {% set is_quarantining = "coalesce(results.is_quarantining, false)" %}
    with
        standing as (
            select *, {{ was_quarantining }} as is_quarantining
            from {{ open_events }}
            where gate_name is not null
        ),

        last_passes as (
            select
                logged.source_id,
                logged.gate_name,
                max(logged.revision) as revision,
                max(logged.measured_at) as measured_at
            from {{ logged_results }} as logged
            inner join
                {{ results }} as results
                on logged.source_id = results.source_id
                and logged.gate_name = results.gate_name
            where results.outcome = 'fail' and logged.outcome in ('pass', 'warn')
            group by logged.source_id, logged.gate_name
        ),

        last_acceptances as (
            select source_id, gate_name, {{ was_quarantining }} as is_quarantining, max(revision) as revision
            from {{ accepted_failures }} as accepted
            group by 1, 2, 3
        ),

        failures as (
            select
                results.*,
                last_passes.measured_at as last_passed_at,
                {# Both null gates of a column that was silently renamed tell of the one change. #}
                row_number() over (
                    partition by
                        results.source_id,
                        coalesce(results.stand_in_name || results.column_name, results.gate_name)
                    order by results.gate_name
                ) as telling,
                standing.event_id is null
                and (
                    last_acceptances.revision is null
                    or last_acceptances.revision <= coalesce(last_passes.revision, -1)
                ) as is_unreported
            from {{ results }} as results
            {% for name in ["standing", "last_passes", "last_acceptances"] %}
                left join
                    {{ name }}
                    on results.source_id = {{ name }}.source_id
                    and results.gate_name = {{ name }}.gate_name
                    {% if name != "last_passes" %}
                        and {{ is_quarantining }} = {{ name }}.is_quarantining
                    {% endif %}
            {% endfor %}
            where results.mode = 'block' and results.outcome = 'fail'
        )

    select
        {{ seawall.select_list(seawall.outcome_columns(), {
            "revision": revision,
            "recorded_at": now,
            "event_id": "substr(md5(failures.source_id || ':' || cast(" ~ revision ~ " as text) || ':gate:' || failures.gate_name), 1, 16)",
            "slo_tier": "sources.slo_tier",
            "change_kind": "case when failures.is_quarantining then 'rows_quarantined' else 'gate_failure' end",
            "partner_name": "failures.stand_in_name",
            "gate_layer": "failures.layer",
            "gate_detail": "failures.detail",
            "action": "case when failures.is_quarantining then 'alert_continue' else 'pause_and_alert' end",
            "policy_rule": "case when failures.is_quarantining then 'on_gate_failure' else 'gate in block mode' end",
            "is_contract_violation": "true",
            "detected_at": now,
            "last_unchanged_at": "failures.last_passed_at",
            "is_new": "true",
        }, "failures", ["source_id", "gate_name", "column_name", "contract_version"]) }}
    from failures
    inner join {{ sources }} as sources on failures.source_id = sources.source_id
    where is_unreported and telling = 1

    union all

    select
        {{ seawall.select_list(seawall.outcome_columns(), {
            "event_id": "standing.event_id",
            "is_new": "false",
            "resolution": "case when results.outcome in ('pass', 'warn') or results.is_quarantining then 'recovered'"
                ~ " when results.mode = 'block' then 'superseded' else 'contract_updated' end",
        }) }}
    from standing
    inner join
        {{ results }} as results
        on standing.source_id = results.source_id
        and standing.gate_name = results.gate_name
    where
        results.outcome in ('pass', 'warn')
        or (results.mode <> 'block' and results.outcome <> 'error')
        or (results.outcome = 'fail' and {{ is_quarantining }} <> standing.is_quarantining)
{% endmacro %}
