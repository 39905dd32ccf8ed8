{# Runs the gates of one layer for the sources upstream of this run, and records the results with the events that they
   open or end. `raw` gates run before the models, and `curated` ones after them. Returns the results. #}
{% macro check_quality(layer) %}
    {% set state = seawall.run_state() %}
    {% if "gate_subjects" not in state %}
        {% set sources = seawall.gated_sources() %}
        {% do state.update({"gate_subjects": seawall.gate_subjects(sources) if sources else []}) %}
    {% endif %}

    {% set rows = [] %}
    {% for subject in state.gate_subjects %}
        {% set stamp = {"source_id": subject.source_id, "contract_version": subject.contract_version} %}
        {% for row in seawall.measure_subject(subject, layer) %}
            {% do rows.append(dict(row, **stamp)) %}
        {% endfor %}
    {% endfor %}
    {% set removed = seawall.events_of_removed_gates() if layer == "raw" else [] %}
    {% do return(seawall.record_quality(rows, removed, layer) if rows or removed else []) %}
{% endmacro %}


{% macro measure_subject(subject, layer) %}
    {% set rules = subject.rules | selectattr("layer", "eq", layer) | list %}
    {% if not rules and not (layer == "raw" and subject.columns | selectattr("is_new") | list) %}
        {% do return([]) %}
    {% endif %}

    {% set found = seawall.curated_table(subject) if layer == "curated" else subject %}
    {% if layer == "raw" and not (subject.is_visible and subject.state == "present") %}
        {% set found = {"skip": ("error" if subject.state == "no_access" else "not_evaluated", subject.detail)} %}
    {% endif %}
    {% if "skip" in found %}
        {% set rows = [] %}
        {% for rule in rules if not (rule.check == "parses" and rule.get("is_implied")) %}
            {% do rows.append(seawall.gate_row(rule, found.skip)) %}
        {% endfor %}
        {% do return(rows) %}
    {% endif %}
    {% set table = seawall.measured_table(found.relation, found.columns, subject.details, seawall.run_state().now) %}
    {% if layer == "curated" and "skip" in table.time_column %}
        {% do table.update({"has_load_time": false}) %}
    {% endif %}
    {% if layer == "curated" %}
        {% do return(seawall.measure_table(table, rules, subject.fields)) %}
    {% endif %}

    {% set limit = seawall.quarantine_limit(subject) if "on_gate_failure" in subject.details else none %}
    {% do seawall.mark_row_rules(rules) if limit is not none %}
    {% do table.update({"totals": {}}) %}
    {% set rows = seawall.measure_table(table, rules, subject.fields) %}
    {% if table.totals %}
        {% set kept = seawall.quarantine_rows(subject, table, rules, rows, limit) if limit is not none else {} %}
        {% do subject.update({"scan": dict(kept, row_count=table.totals.total | int)}) %}
    {% endif %}
    {% do return(rows) %}
{% endmacro %}


{# No measurement would ever end these. #}
{% macro events_of_removed_gates() %}
    {% set state = seawall.run_state() %}
    {% set event_ids = [] %}
    {% for event in state.verdict.gate_events %}
        {% set subjects = state.gate_subjects | selectattr("source_id", "eq", event.source_id) | list %}
        {% set is_gone = event.gate_name not in subjects[0].rules | map(attribute="name") if subjects
            else event.source_id not in seawall.sources_with_gates() | map(attribute="source_id") %}
        {% if is_gone %} {% do event_ids.append(event.event_id) %} {% endif %}
    {% endfor %}
    {% do return(event_ids) %}
{% endmacro %}


{# One transaction under the log's lock, like a check's revision. It takes a revision only if an event opens or ends. #}
{% macro record_quality(rows, removed_event_ids, layer) %}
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
    {% do seawall.insert_rows(measured, scratch.measured, rows) %}
    {% if value_rows %}
        {% do seawall.insert_rows(members, scratch.members, value_rows) %}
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
        select {{ seawall.select_list(scratch.outcomes, {"event_id": "event_id", "is_new": "false", "resolution": "'unwatched'"}) }}
        from open_events
        where event_id in ({{ seawall.literal_list(removed_event_ids or [none]) }})
    {% endset %}
    {% do seawall.insert_select(outcomes, scratch.outcomes, events) %}
    {% do seawall.append_select("gate_results", "select * from " ~ results) %}

    {% if seawall.fetch("select 1 as found from " ~ outcomes ~ " limit 1") %}
        {% do seawall.append_outcomes(now) %}
        {% do state.verdict.update(seawall.read_verdict(), outcomes=state.verdict.outcomes) %}
        {% do seawall.record_pauses(state.verdict, head.revision + 1) %}
        {% do seawall.append_rows("checks", [dict(state.check, stage="gates", revision=head.revision + 1, **dict(state.registry, registry_hash=head.registry_hash))]) %}
    {% endif %}
    {% do seawall.record_certifications(set(rows | map(attribute="source_id")), layer, stamp) %}
    {% set judged = seawall.fetch("select source_id, gate_name, mode, outcome, detail from " ~ results ~ " order by source_id, gate_name") %}
    {% do seawall.commit_transaction() %}
    {% do return(judged) %}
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


{% macro announce_gates(results) %}
    {% set tally, lines = [], [] %}
    {% for outcome in ["fail", "error", "warn", "not_evaluated", "pass"] %}
        {% set found = results | selectattr("outcome", "eq", outcome) | list %}
        {% do tally.append(found | length ~ " " ~ outcome | replace("_", " ")) if found %}
        {% for row in found | sort(attribute="mode") if outcome in ["fail", "error", "warn"] %}
            {% do lines.append("  " ~ row.source_id ~ " " ~ row.gate_name ~ ": " ~ row.detail ~ " [" ~ outcome ~ ", " ~ row.mode ~ "]") %}
        {% endfor %}
    {% endfor %}
    {% set rest = ["  and " ~ lines[15:] | length ~ " more in gate_results"] if lines[15:] else [] %}
    {% if results %}
        {% do seawall.say((["ran " ~ seawall.counted(results | length, "gate") ~ ": " ~ tally | join(", ")] + lines[:15] + rest) | join("\n")) %}
    {% endif %}
{% endmacro %}
