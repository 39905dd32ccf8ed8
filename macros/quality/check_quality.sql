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
    {% if layer == "curated" %}
        {% do table.update({"has_load_time": false}) if "skip" in table.time_column %}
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
