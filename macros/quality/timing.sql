{# When a source's gates run. Those that can hold a model run in the pause hook of the first model that reads the source's rows, so a
   lock or a broken rule holds up only its readers. Its other gates share that scan. All the rest run when the models are done.

   A source's new rows are read in the same place and scan. Leaves `gated`, the sources with gates; `holding`, the ids of those whose
   gates may hold a model; `load_sources`, by id; and `due`, {relation key: the (source, layer) that a reader of it must wait for}. #}
{% macro plan_gates(holds) %}
    {% set gated, due, holding, destination_ids, files = [], {}, {}, [], seawall.contract_files() %}
    {% set logged = holds.logged_gates + holds.gate_events %}
    {% set load_sources, with_loads, is_build = {}, set(holds.with_loads.split(",")), seawall.run_state().check.is_build %}
    {% for source in (seawall.declared_sources() if seawall.reads_rows() else []) %}
        {% set file = files.get(source.source_id) %}
        {% set has_marker = graph.sources.get(source.unique_id, {}).get("loaded_at_field") or "load_time_column" in source.written or (file and "load_time_column" in file.get("details", {})) %}
        {% if source.source_id in with_loads or "," in source.source_id or (has_marker and (source.written or file)) %}
            {% do load_sources.update({source.source_id: source}) %}
            {% do due.setdefault(source.key, []).append({"source_id": source.source_id, "source": source, "layer": "raw", "name": "raw " ~ source.source_id}) if is_build %}
        {% endif %}
        {% if is_build and (source.columns is not none or "quality_gates" in source.written or (file and (file.contracts or "details" in file))) %}
            {% set in_log = logged | selectattr("source_id", "eq", source.source_id) | list %}
            {% set is_curated = "curated" in tojson([source.written, file, in_log | map(attribute="message") | list]) | lower %}
            {% set destination = seawall.find_destination(seawall.resolve_entry(source).get("destination")).get("node") if is_curated else none %}
            {% set gate = {"source_id": source.source_id, "source": source, "destination_key": destination and seawall.node_relation_key(destination)} %}
            {% do gated.append(gate) %}
            {% do destination_ids.append(destination.unique_id) if destination %}
            {% for layer, key in {"raw": source.key, "curated": gate.destination_key}.items() if key and (in_log or seawall.may_block(source)) %}
                {% do due.setdefault(key, []).append(dict(gate, layer=layer, name=layer ~ " " ~ source.source_id)) if layer != "raw" or source.source_id not in load_sources %}
                {% do holding.update({source.source_id: true}) %}
            {% endfor %}
        {% endif %}
    {% endfor %}
    {% do seawall.run_state().update({
        "gated": gated, "holding": holding, "load_sources": load_sources, "loads_begun": {}, "loads_read": {}, "due": due, "destination_ids": destination_ids,
        "turns": {}, "turn_ends": {}, "own_failures": [], "done": {},
    }) %}
{% endmacro %}


{% macro reads_rows() %}
    {% do return(var("seawall_gates", true) | string | lower != "false") %}
{% endmacro %}


{# Errs towards yes. #}
{% macro may_block(source) %}
    {% do return(modules.re.search('(?i)"mode": (?!"observe"|null)|"block"', tojson([source.written, seawall.contract_files().get(source.source_id)])) is not none) %}
{% endmacro %}


{# Only dbt's graph says that a destination has been rebuilt by now, so a model that merely names it measures nothing. #}
{% macro measure_before(node) %}
    {% set state, waiting, jobs = seawall.run_state(), {}, [] %}
    {% for key, its_jobs in state.due.items() if its_jobs | rejectattr("name", "in", state.done) | list %}
        {% do waiting.update({key: its_jobs}) %}
    {% endfor %}
    {% if not waiting %} {% do return(none) %} {% endif %}
    {% set by_graph = seawall.rows_read([node.unique_id]) %}
    {% for key in (by_graph + seawall.relations_read(seawall.compiled_sql(node), waiting)) | unique(case_sensitive=true) if key in waiting and key != seawall.node_relation_key(node) %}
        {% do jobs.extend(waiting[key] if key in by_graph else waiting[key] | selectattr("layer", "eq", "raw") | list) %}
    {% endfor %}
    {% do seawall.measure_due(jobs) %}
{% endmacro %}


{# Runs these jobs of `due`. A thread waits for those that another has begun, to save a scan, while that one's turn lasts.
   dbt 2 renders hooks side by side even with one thread. #}
{% macro measure_due(jobs) %}
    {% set state, me = seawall.run_state(), model.unique_id %}
    {% for _ in range(99999) %}
        {% set left, own = jobs | rejectattr("name", "in", state.done) | list, [] %}
        {% if not left %} {% break %} {% endif %}
        {% do seawall.keep_turn() %} {% do adapter.dispatch("end_transaction", "seawall")() %}
        {% for job in left %}
            {% set holder = state.turns.setdefault(job.name, me) %}
            {% do own.append(job) if holder == me or (target.get("threads") == 1 and seawall.is_dbt_core()) or modules.datetime.datetime.utcnow() > state.turn_ends[holder] %}
        {% endfor %}
        {% do run_query(seawall.dialect("short_wait")) if not own %}
        {% for layer in ["raw", "curated"] %}
            {% set of_layer = own | selectattr("layer", "eq", layer) | list %}
            {% set locked = seawall.run_gates(of_layer | map(attribute="source") | list, layer, "before") %}
            {% for job in of_layer if job.source_id not in locked %}
                {% do state.done.update({job.name: true}) %}
            {% endfor %}
            {% do seawall.fail(model.name ~ " is held, because another session has locked " ~ locked[0] ~ " for 15 minutes, so its gates could not run.") if locked %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{# A thread that has failed cannot say so. So its turn ends soon, unless it `is_in_query` that will come back whatever happens. #}
{% macro keep_turn(is_in_query=false) %}
    {% set seconds = 10 if not seawall.warehouse().catches_errors else 86400 if is_in_query else 30 %}
    {% do seawall.run_state().turn_ends.update({model.unique_id: modules.datetime.datetime.utcnow() + modules.datetime.timedelta(seconds=seconds)}) %}
{% endmacro %}


{# The gates that are left, of the sources and destinations that this run read or built. Returns the postponed queries. #}
{% macro measure_after(results) %}
    {% set state, ran = seawall.run_state(), [] %}
    {% for result in results if result.status != "skipped" and result.node.resource_type in ["model", "snapshot"] %}
        {% do ran.append(result.node.unique_id) %}
    {% endfor %}
    {% set keys = seawall.rows_read(ran) + seawall.dbt_sources() | selectattr("unique_id", "in", selected_resources) | map(attribute="key") | list %}
    {% for unique_id in state.destination_ids | select("in", ran) %}
        {% do keys.append(seawall.node_relation_key(graph.nodes[unique_id])) %}
    {% endfor %}
    {% set keys, layers = set(keys), {"raw": [], "curated": []} %}
    {% for gate in state.gated %}
        {% set is_read = gate.source.key in keys or "raw " ~ gate.source_id in state.turns %}
        {% do layers.raw.append(gate.source) if is_read %}
        {% do layers.curated.append(gate.source) if is_read or (gate.destination_key and gate.destination_key in keys) %}
    {% endfor %}

    {% set unread = state.load_sources.values() | selectattr("key", "in", keys) | rejectattr("source_id", "in", state.loads_read) | list %}
    {% set ungated = unread | rejectattr("source_id", "in", set(layers.raw | map(attribute="source_id") | list)) | list %}
    {% do seawall.run_gates(ungated, "raw", "after") if ungated %}
    {% if not layers.curated %} {% do return("") %} {% endif %}
    {% for layer, sources in layers.items() %}
        {# A scan that began and never ended met an error that nothing could catch. #}
        {% set broken = state.get("subjects", {}).values() | selectattr("scanning", "eq", layer) | map(attribute="source_id") | list %}
        {% do seawall.run_gates(sources | selectattr("source_id", "in", broken) | list, layer, "refused") %}
        {% do seawall.run_gates(sources, layer, "after") %}
    {% endfor %}
    {% if seawall.warehouse().catches_errors %} {% do return("") %} {% endif %}

    {% do state.update({"postponed": dict(seawall.new_work(outlives_call=true), layers=layers)}) %}
    {% for layer, sources in layers.items() %}
        {% do seawall.run_gates(sources, layer, "postponed") %}
    {% endfor %}
    {% do return(state.postponed.statements | join(";\n")) %}
{% endmacro %}


{% macro measure_postponed() %}
    {% set work = seawall.run_state().postponed %}
    {% do work.update({"has_run": true}) %}
    {% for layer, sources in work.layers.items() %}
        {% do seawall.run_gates(sources, layer, "postponed") %}
    {% endfor %}
    {% do seawall.drop_work(work) if work.tables %}
{% endmacro %}


{# The rules that a source has left to run at this time, or none if it has nothing to do then. Where errors are not caught, a
   query of the user's own, or any on a view or a file, may fail on the data. So it runs before a model only if it can hold that. #}
{% macro rules_due(subject, layer, time, has_news) %}
    {% if time == "poll" %} {% do return([]) %} {% endif %}
    {% set rules, due = subject.rules | selectattr("layer", "eq", layer) | rejectattr("name", "in", subject.measured) | list, [] %}
    {% if not rules and not has_news and (layer == "curated" or "" in subject.measured) %}
        {% do return(none) %}
    {% endif %}
    {% set is_safe = seawall.warehouse().catches_errors or time == "postponed" %}
    {% set is_plain = is_safe or not (layer == "curated" or subject.is_file or subject.key in seawall.stored_objects()) %}
    {% set has_event = seawall.current_holds().gate_events | selectattr("source_id", "eq", subject.source_id) | map(attribute="gate_name") | list %}
    {% set holding = rules | selectattr("mode", "eq", "block") | list + rules | selectattr("name", "in", has_event) | list %}
    {% if time == "refused" %} {% do return(rules | select("in", holding) | list) %} {% endif %}
    {% for rule in rules %}
        {% set is_query = rule.check == "sql" or (rule.check == "freshness" and subject.dbt_freshness is not none) %}
        {# Even rendering a loaded_at_query may fail. #}
        {% set is_rendered = rule.check == "freshness" and "query" in (subject.dbt_freshness or {}) %}
        {% do due.append(rule) if (time == "before" and rule in holding) or (not (time == "before" and is_rendered) and (is_safe or (is_plain and not is_query))) %}
    {% endfor %}
    {% do return(due if has_news or (holding or has_event if time == "before" else is_plain) else none) %}
{% endmacro %}
