{# The events that these results_with_history() open and end, in the shape of outcomes(). A blocking gate that fails, or cannot run, has
   one event until that is over: accepting the event does not make the next run open another. The event of a gate whose
   rows are quarantined does not pause, and gives way to one that does if the table must be held after all. #}
{% macro gate_outcomes(results, logged_results, open_events, sources, revision, now) %}
    with
        newest as (select * from {{ results }} as results where not is_overtaken),

        existing as (
            select *, {{ seawall.event_failure_kind("unresolved") }} as failure_kind
            from {{ open_events }} as unresolved
            where gate_name is not null
        ),

        drifted as (
            select distinct source_id
            from {{ open_events }} as unresolved
            where gate_name is null and pausing_kind is not null
        ),

        {# A column that a loader left empty has its own event, which says more than a null gate's. #}
        emptied as (
            select distinct source_id, lower(coalesce(old_column_name, column_name)) as column_key
            from {{ open_events }} as unresolved
            where is_hidden and pausing_kind is not null
        ),

        reported as (
            select
                newest.source_id,
                newest.gate_name,
                max(case when existing.failure_kind = newest.failure_kind then 1 else 0 end) as has_event,
                max(case when existing.failure_kind = 'failing' then 1 else 0 end) as is_held
            from newest
            left join
                existing on newest.source_id = existing.source_id and newest.gate_name = existing.gate_name
            where newest.failure_kind is not null
            group by newest.source_id, newest.gate_name
        ),

        last_passes as (
            select logged.source_id, logged.gate_name, max(logged.measured_at) as measured_at
            from {{ logged_results }} as logged
            inner join
                reported on logged.source_id = reported.source_id and logged.gate_name = reported.gate_name
            where logged.outcome in ('pass', 'warn')
            group by logged.source_id, logged.gate_name
        ),

        {# One cause has one event: that of unrun gates, or the silent rename that fails both null gates of a column.
           A gate that cannot run is no news while a schema change or its own failure pauses the source. #}
        failures as (
            select
                newest.*,
                reported.has_event,
                last_passes.measured_at as last_passed_at,
                row_number() over (
                    partition by
                        newest.source_id,
                        case
                            when newest.failure_kind = 'unrun'
                            then newest.layer || newest.cause
                            else coalesce(newest.stand_in_name || newest.column_name, newest.gate_name)
                        end
                    order by reported.has_event desc, newest.gate_name
                ) as choice
            from newest
            inner join
                reported on newest.source_id = reported.source_id and newest.gate_name = reported.gate_name
            left join
                last_passes
                on newest.source_id = last_passes.source_id
                and newest.gate_name = last_passes.gate_name
            left join drifted on newest.source_id = drifted.source_id
            left join
                emptied
                on newest.source_id = emptied.source_id
                and lower(newest.column_name) = emptied.column_key
                and newest.check_kind in ('not_null', 'null_rate')
            where
                emptied.source_id is null
                and (
                    newest.failure_kind <> 'unrun'
                    or (not newest.is_accepted and reported.is_held = 0 and drifted.source_id is null)
                )
        ),

        {# A rule that ran before the failure, and is not the one that failed, comes from an older checkout. #}
        earlier_rules as (
            select distinct existing.event_id, earlier.rule_hash
            from existing
            inner join
                {{ logged_results }} as opening
                on existing.source_id = opening.source_id
                and existing.gate_name = opening.gate_name
                and existing.check_id = opening.check_id
            inner join
                {{ logged_results }} as earlier
                on existing.source_id = earlier.source_id
                and existing.gate_name = earlier.gate_name
            where earlier.rule_hash <> opening.rule_hash and earlier.scanned_at < opening.scanned_at
        ),

        endings as (
            select
                existing.event_id,
                {{ seawall.first_sentence([
                    ("newest.outcome in ('pass', 'warn')", "recovered"),
                    ("newest.mode <> 'block'", "contract_updated"),
                    ("newest.failure_kind in ('unrun', existing.failure_kind)", none),
                    ("newest.failure_kind = 'failing'", "superseded"),
                    ("newest.failure_kind = 'quarantining' or existing.failure_kind = 'unrun'", "recovered"),
                ]) }} as resolution
            from existing
            inner join
                newest on existing.source_id = newest.source_id and existing.gate_name = newest.gate_name
            left join
                earlier_rules
                on existing.event_id = earlier_rules.event_id
                and newest.rule_hash = earlier_rules.rule_hash
            where earlier_rules.event_id is null
        )

    select
        {{ seawall.select_list(seawall.outcome_columns(), {
            "revision": revision,
            "recorded_at": now,
            "event_id": "substr(" ~ seawall.dialect("md5", "failures.source_id || ':' || " ~ seawall.text_of(revision) ~ " || ':gate:' || failures.gate_name") ~ ", 1, 16)",
            "slo_tier": "sources.slo_tier",
            "change_kind": "case when failure_kind = 'quarantining' then 'rows_quarantined' else 'gate_failure' end",
            "partner_name": "failures.stand_in_name",
            "gate_layer": "failures.layer",
            "gate_detail": "failures.cause",
            "is_unrun": "failure_kind = 'unrun'",
            "hint": "case when failure_kind = 'unrun' then 'In block mode that holds the models, until the gate runs or this is resolved' end",
            "action": "case when failure_kind = 'quarantining' then 'alert_continue' else 'pause_and_alert' end",
            "policy_rule": "case when failure_kind = 'quarantining' then 'on_gate_failure' else 'gate in block mode' end",
            "is_contract_violation": "failure_kind <> 'unrun'",
            "detected_at": now,
            "last_unchanged_at": "failures.last_passed_at",
            "is_new": "true",
        }, "failures", ["source_id", "gate_name", "column_name", "contract_version"]) }}
    from failures
    inner join {{ sources }} as sources on failures.source_id = sources.source_id
    where choice = 1 and has_event = 0 and not is_accepted

    union all

    select
        {{ seawall.select_list(seawall.outcome_columns(), {"is_new": "false"}, "endings", ["event_id", "resolution"]) }}
    from endings
    where resolution is not null
{% endmacro %}
