{# Runs the gates of one layer for the sources upstream of this run: `raw` gates before the models, and after them the
   `curated` ones that no model has had to wait for. Returns the results. #}
{% macro check_quality(layer) %}
    {% if layer == "raw" %} {% do return(seawall.measure_sources(seawall.gated_sources())) %} {% endif %}
    {% do return(seawall.run_gates(seawall.run_state().gate_subjects | rejectattr("is_curated") | list, layer)) %}
{% endmacro %}


{# Runs the raw gates of those of these declared sources that this invocation has not measured yet, records them and
   brings the verdict up to date. Returns the results. A model's pre-hook may call it too. #}
{% macro measure_sources(sources) %}
    {% set measured = seawall.run_state().setdefault("gate_subjects", []) %}
    {% set gated = set(seawall.sources_with_gates() | map(attribute="source_id")) %}
    {% set wanted = sources | selectattr("source_id", "in", gated) | rejectattr("source_id", "in", set(measured | map(attribute="source_id"))) | list %}
    {% set subjects = seawall.gate_subjects(wanted) if wanted else [] %}
    {% set results = seawall.run_gates(subjects, "raw") %}
    {# Only now: another thread must not take a source for measured before the verdict has its results. #}
    {% do measured.extend(subjects | rejectattr("source_id", "in", set(measured | map(attribute="source_id"))) | list) %}
    {% do return(results) %}
{% endmacro %}


{% macro run_gates(subjects, layer) %}
    {% set rows = [] %}
    {% for subject in subjects %}
        {% set stamp = {"source_id": subject.source_id, "contract_version": subject.contract_version} %}
        {% for row in seawall.measure_subject(subject, layer) %}
            {% if row.get("values_query") %}
                {% do row.update({"values_command": "seawall gates values " ~ seawall.shell_word(subject.source_id) ~ " " ~ seawall.shell_word(row.gate_name)}) %}
            {% endif %}
            {# What was not scanned is as old as this run's look at the source. #}
            {% do rows.append(dict(row, scanned_at=row.get("scanned_at") or subject.read_at | string, **stamp)) %}
        {% endfor %}
    {% endfor %}
    {% set withdrawn = seawall.events_of_withdrawn_gates(subjects) if layer == "raw" else [] %}
    {% do return(seawall.record_quality(subjects, rows, withdrawn, layer) if rows or withdrawn else []) %}
{% endmacro %}


{% macro measure_subject(subject, layer) %}
    {% set rules = subject.rules | selectattr("layer", "eq", layer) | list %}
    {% if not rules and not (layer == "raw" and subject.columns | selectattr("is_new") | list) %}
        {% do return([]) %}
    {% endif %}

    {% set found = seawall.curated_table(subject) if layer == "curated" else subject %}
    {% if layer == "raw" and not (subject.is_visible and subject.state == "present") %}
        {% set found = {"skip": ("error" if subject.state == "no_access" else "not_evaluated", subject.detail or "the table was not found")} %}
    {% endif %}
    {% if "skip" in found %}
        {% set rows = [] %}
        {% for rule in rules if not (rule.check == "parses" and rule.get("is_implied")) %}
            {% do rows.append(dict(seawall.gate_row(rule, found.skip), is_unrun=not found.get("is_waiting"))) %}
        {% endfor %}
        {% do return(rows) %}
    {% endif %}
    {% set table = seawall.measured_table(found.relation, found.columns, subject.details, subject.marks, seawall.run_state().now, found.get("remaps", {})) %}
    {% if layer == "curated" %}
        {% do table.update({"has_load_time": false}) if "skip" in table.time_column %}
        {% do return(seawall.measure_table(table, rules, subject.fields)) %}
    {% endif %}

    {% set limit = seawall.quarantine_limit(subject) if "on_gate_failure" in subject.details else none %}
    {% do seawall.mark_row_rules(rules) if limit is not none %}
    {% set asks_dbt = subject.dbt_freshness is not none and "freshness" in rules | map(attribute="check") %}
    {% do table.update({"totals": {}, "load_time_query": seawall.load_time_query(subject, table) if asks_dbt else none}) %}
    {% set rows = seawall.measure_table(table, rules, subject.fields) %}
    {% if table.totals %}
        {% set kept = seawall.quarantine_rows(subject, table, rules, rows, limit) if limit is not none else {} %}
        {% do subject.update({"scan": dict(kept, row_count=table.totals.total | int)}) %}
    {% endif %}
    {% do return(rows) %}
{% endmacro %}


{# The events of gates that a later version of the contract no longer has. That this invocation lacks a gate is not
   enough: it may come from an older checkout. #}
{% macro events_of_withdrawn_gates(subjects) %}
    {% set versions, event_ids = {}, [] %}
    {% for event in seawall.run_state().verdict.gate_events %}
        {% for subject in subjects if subject.source_id == event.source_id and subject.contract_version %}
            {% if event.gate_name not in subject.rules | map(attribute="name") %}
                {% do versions.update({event.event_id: seawall.version_key(subject.contract_version)}) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% if not versions %} {% do return([]) %} {% endif %}
    {% set query %}
        select event_id, contract_version
        from {{ seawall.log_relations().events }} as events
        where event_id in ({{ seawall.literal_list(versions) }}) and contract_version is not null
    {% endset %}
    {% for event in seawall.fetch(query) if seawall.version_key(event.contract_version) < versions[event.event_id] %}
        {% do event_ids.append(event.event_id) %}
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
    {% for row in results if row.get("unmoved_event_id") %}
        {% do lines.insert(0,
            "  " ~ row.source_id ~ " " ~ row.gate_name ~ " ran under an earlier rule than the one that failed, which ends no event. If that rule is meant to"
            ~ " stay: seawall resolve " ~ row.unmoved_event_id[:8] ~ " --as accepted --note why" ~ seawall.target_flag()
        ) %}
    {% endfor %}
    {% set rest = ["  and " ~ lines[15:] | length ~ " more in gate_results"] if lines[15:] else [] %}
    {% if results %}
        {% do seawall.say((["ran " ~ seawall.counted(results | length, "gate") ~ ": " ~ tally | join(", ")] + lines[:15] + rest) | join("\n")) %}
    {% endif %}
{% endmacro %}
