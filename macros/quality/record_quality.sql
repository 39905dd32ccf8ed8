{# One transaction under the log's lock, like a check's revision. It takes a revision only if an event opens or ends. #}
{% macro record_quality(subjects, rows, withdrawn_event_ids, layer) %}
    {% set state, log = seawall.run_state(), seawall.log_relations() %}
    {% set scratch = {
        "measured": seawall.measurement_columns(),
        "members": seawall.log_tables()["gate_values"],
        "results": seawall.log_tables()["gate_results"],
        "outcomes": seawall.outcome_columns(),
        "scans": seawall.scan_columns(),
    } %}
    {% set measured, members, results, outcomes = seawall.scratch_relation("measured"), seawall.scratch_relation("members"),
        seawall.scratch_relation("results"), seawall.scratch_relation("outcomes") %}
    {% for name, definition in scratch.items() %}
        {% do run_query(seawall.create_scratch_sql(name, definition)) %}
    {% endfor %}

    {% do seawall.begin_transaction() %}
    {% do seawall.lock_log() %}
    {% set head, now = seawall.log_head(), seawall.timestamp_literal(state.now) %}
    {% set stamp = {"check_id": state.check.check_id, "check_number": state.check.check_number, "revision": head.revision, "measured_at": state.now | string} %}
    {% set value_rows = seawall.take_value_sets(rows) %}
    {% for row in rows %} {% do row.update(stamp) %} {% endfor %}
    {% do seawall.insert_rows(measured, scratch.measured, rows | rejectattr("is_private") | list) %}
    {% do seawall.insert_privately(measured, scratch.measured, rows | selectattr("is_private") | list) %}
    {% if value_rows %}
        {% do seawall.insert_privately(members, scratch.members, value_rows) %}
        {% do seawall.append_select(
            "gate_values", "select * from " ~ members ~ " as members where not exists (select 1 from " ~ log.gate_values
            ~ " as logged where logged.value_set = members.value_set)"
        ) %}
    {% endif %}

    {% set accepted = "(" ~ seawall.accepted_gate_failures(log.events, log.actions) ~ ")" %}
    {% set baselines = "(" ~ seawall.gate_baselines(measured, log.gate_results, log.gate_values, accepted) ~ ")" %}
    {% do seawall.insert_select(results, scratch.results, seawall.gate_verdicts(measured, baselines)) %}
    {% set events %}
        with {{ seawall.open_record_ctes() }}
        select * from ({{ seawall.gate_outcomes(results, log.gate_results, "open_events", accepted, "current_sources", head.revision + 1, now) }}) as decided
        union all
        select {{ seawall.select_list(scratch.outcomes, {"event_id": "event_id", "is_new": "false", "resolution": "'contract_updated'"}) }}
        from open_events
        where event_id in ({{ seawall.literal_list(withdrawn_event_ids or [none]) }})
    {% endset %}
    {% do seawall.insert_select(outcomes, scratch.outcomes, events) %}
    {% set judged = seawall.fetch(
        "select source_id, gate_name, mode, outcome, detail, trouble, is_overtaken, is_accepted from ("
        ~ seawall.weighed_results(results, log.gate_results, accepted) ~ ") as weighed order by source_id, gate_name"
    ) %}
    {% do seawall.note_own_failures(judged, subjects, layer) %}
    {% do seawall.append_select("gate_results", "select * from " ~ results) %}

    {% set has_outcomes = seawall.fetch("select 1 as found from " ~ outcomes ~ " limit 1") | length > 0 %}
    {% do seawall.append_outcomes(now) if has_outcomes %}
    {# Even with no outcome of its own: another job may have opened the event since this one's check. #}
    {% do state.verdict.update(seawall.read_verdict(), outcomes=state.verdict.outcomes) %}
    {% if has_outcomes %}
        {% do seawall.record_pauses(state.verdict, head.revision + 1) %}
        {% do seawall.append_rows("checks", [dict(state.check, stage="gates", revision=head.revision + 1, **dict(state.registry, registry_hash=head.registry_hash))]) %}
    {% endif %}
    {% do seawall.record_certifications(subjects | selectattr("source_id", "in", set(rows | map(attribute="source_id"))) | list, layer, stamp) %}
    {% do seawall.note_unmoved_events(judged) %}
    {% do seawall.commit_transaction() %}
    {% do return(judged) %}
{% endmacro %}


{# A failure that a later measurement has overtaken opens no event, but this run still acts on what it saw. #}
{% macro note_own_failures(judged, subjects, layer) %}
    {% for row in judged if row.is_overtaken and row.trouble in ["failing", "unrun"] and not row.is_accepted %}
        {% set subject = subjects | selectattr("source_id", "eq", row.source_id) | first %}
        {% do seawall.run_state().setdefault("own_failures", []).append({
            "source_id": row.source_id,
            "gate_name": row.gate_name,
            "message": "gate " ~ row.gate_name ~ " failed: " ~ row.detail,
            "curated_destination": subject.destination if layer == "curated" else none,
        }) %}
    {% endfor %}
{% endmacro %}


{# Marks the results that would have ended their event under a newer rule, so that the run can say why it stands. #}
{% macro note_unmoved_events(judged) %}
    {% for event in seawall.run_state().verdict.gate_events %}
        {% for row in judged if (row.source_id, row.gate_name) == (event.source_id, event.gate_name) and not row.is_overtaken %}
            {% do row.update({"unmoved_event_id": event.event_id}) if row.outcome in ["pass", "warn"] or row.mode != "block" %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{# Moves each row's `texts` into rows of the gate_values log, where a set is stored once however often it is seen. #}
{% macro take_value_sets(rows) %}
    {% set sets, members = {}, [] %}
    {% for row in rows if "texts" in row %}
        {% do sets.update({row.value_set: row.pop("texts")}) %}
    {% endfor %}
    {% for value_set, texts in sets.items() %}
        {% for text in texts %} {% do members.append({"value_set": value_set, "member": text}) %} {% endfor %}
    {% endfor %}
    {% do return(members) %}
{% endmacro %}
