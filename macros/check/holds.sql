{# The run's holds as of now, or none if its check did not complete. Gates in other threads add `updates`, each the rows
   of some sources as of a revision. None is ever taken back, so holds that have them all are never older than this thread's own. #}
{% macro current_holds() %}
    {% set state = seawall.run_state() %}
    {% if not state.get("found") %} {% do return(none) %} {% endif %}
    {% set updates, holds = state.updates | list, state.holds %}
    {% if holds and holds.get("update_count", 0) == updates | length %} {% do return(holds) %} {% endif %}

    {% set latest = namespace(rows=state.found.rows) %}
    {% for revision, source_ids, rows in updates | sort(attribute="0") %}
        {% set latest.rows = latest.rows | rejectattr("source_id", "in", source_ids) | list + rows | selectattr("source_id", "in", source_ids) | list %}
    {% endfor %}
    {% set holds = dict(seawall.holds_of(latest.rows + state.get("own_failures", [])), update_count=updates | length) %}
    {% do state.update({"holds": holds}) %}
    {% do return(holds) %}
{% endmacro %}


{% macro update_holds(source_ids, rows, revision) %}
    {% do seawall.run_state().updates.append([revision, set(source_ids), rows]) %}
{% endmacro %}


{# A run's holds: what the pause hook and the messages need, from logged_holds():
   pauses       {source id: the events that pause it}
   overridden   the same, for each source whose pause an override lifts
   destinations {source id: the model after which its pause begins}, where only curated gates pause it
   narrowed     the paused sources with `pause_scope: readers`, some of whose held models the pause hook may yet spare
   held         {model's unique id: ids of the paused sources upstream of it}
   paused_keys  {relation key: ids of the paused sources}, for the reads that only a model's compiled SQL shows
   remaps       {source id: its remaps in force}, and held_for_remaps() of those
   gate_events  the unresolved events of quality gates
   logged_gates the sources whose contract in force may have a blocking gate, even if this checkout's has none
   with_loads   the ids of sources_with_loads(), joined by commas
   warnings     sources with a bad entry, or that are missing, undeclared or not checked #}
{% macro holds_of(rows, write=none) %}
    {% for row in rows if row.table_name %}
        {% do seawall.run_state().setdefault("logged_places", {}).update({row.source_id: row}) %}
    {% endfor %}
    {% set topics = rows | map(attribute="topic") | list %}
    {% set remaps = seawall.read_remaps(rows | selectattr("topic", "eq", "remap") | map(attribute="source_id") | list, write) if "remap" in topics else {} %}
    {% set holds = {
        "pauses": {}, "overridden": {}, "destinations": {}, "narrowed": [], "held": {}, "paused_keys": {},
        "remaps": remaps,
        "held_for_remaps": seawall.held_for_remaps(remaps) if remaps else {},
        "gate_events": rows | selectattr("gate_name") | selectattr("event_id") | list,
        "logged_gates": rows | selectattr("topic", "eq", "gates") | list,
        "with_loads": rows | selectattr("topic", "eq", "loads") | map(attribute="message") | select | join,
        "warnings": rows | selectattr("topic", "in", ["entry", "missing", "not_checked", "undeclared"]) | list,
        "awaits_migration": "migration" in topics,
    } %}
    {% do seawall.add_pauses(holds, rows) if topics | select("in", ["pause", "override", "own_failure"]) | list %}
    {% do return(holds) %}
{% endmacro %}


{% macro add_pauses(holds, rows) %}
    {% set pauses, overridden, narrowed = holds.pauses, holds.overridden, holds.narrowed %}
    {% for row in rows if row.topic == "pause" %}
        {% do pauses.setdefault(row.source_id, []).append(row) %}
    {% endfor %}
    {% for row in rows if row.topic == "override" and row.source_id not in pauses %}
        {% do overridden.setdefault(row.source_id, []).append(row) %}
    {% endfor %}
    {# This run acts on what it measured, even where a newer measurement keeps that from opening an event. #}
    {% for row in rows if row.topic == "own_failure" and row.source_id not in overridden %}
        {% do pauses.setdefault(row.source_id, [row]) %}
    {% endfor %}
    {% if not pauses %} {% do return(none) %} {% endif %}
    {% for source_id in pauses if seawall.has_readers_scope(source_id) %}
        {% do narrowed.append(source_id) %}
    {% endfor %}
    {% set destinations = seawall.pause_destinations(pauses) %}
    {% do holds.update({
        "destinations": destinations, "held": seawall.held_models(pauses, destinations, narrowed), "paused_keys": seawall.sources_by_key(pauses, destinations),
    }) %}
    {# A view that passes the table on may be built, and then be read by its bare name. #}
    {% for unique_id, source_ids in (holds.held.items() if narrowed else []) if graph.nodes[unique_id]["config"]["materialized"] == "view" %}
        {% do holds.paused_keys.setdefault(seawall.node_relation_key(graph.nodes[unique_id]), []).extend(source_ids | select("in", narrowed) | list) %}
    {% endfor %}
{% endmacro %}
