{# {unique id of a node or source: the models and snapshots that read it} #}
{% macro readers() %}
    {% set state = seawall.run_state() %}
    {% if "readers" not in state %}
        {% set readers = {} %}
        {% for node in graph.nodes.values() if node["resource_type"] in ["model", "snapshot"] %}
            {% for parent in node["depends_on"]["nodes"] %}
                {% do readers.setdefault(parent, []).append(node["unique_id"]) %}
            {% endfor %}
        {% endfor %}
        {% set unique_ids = {} %}
        {% for source in seawall.declared_sources() %}
            {% do unique_ids.update({source.source_id: source.unique_id}) %}
        {% endfor %}
        {% do state.update({"readers": readers, "unique_ids": unique_ids}) %}
    {% endif %}
    {% do return(state.readers) %}
{% endmacro %}


{# {unique id of each model downstream of these sources: some of the sources that it reads}. Keeping three at most
   bounds the walk. `through` limits it to models of those materializations. #}
{% macro downstream_of(source_ids, through=none) %}
    {% if not source_ids %} {% do return({}) %} {% endif %}
    {% set readers = seawall.readers() %}
    {% set unique_ids, starts = seawall.run_state().unique_ids, seawall.run_state().get("pause_starts", {}) %}
    {% set reached, pending = {}, [] %}
    {% for source_id in source_ids if source_id in unique_ids %}
        {% do pending.append((starts.get(source_id, unique_ids[source_id]), source_id)) %}
    {% endfor %}
    {# A loop over a list also visits what is appended to it. #}
    {% for parent, source_id in pending %}
        {% for reader in readers.get(parent, []) if not through or graph.nodes[reader]["config"]["materialized"] in through %}
            {% set sources = reached.setdefault(reader, []) %}
            {% if source_id not in sources and sources | length < 3 %}
                {% do sources.append(source_id) %} {% do pending.append((reader, source_id)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% do return(reached) %}
{% endmacro %}


{# The models that a source's pause holds, and the views that exist and so go on serving the changed table. #}
{% macro pause_reach(source_id) %}
    {% set narrow = seawall.run_state().get("narrowed", {}).get(source_id, {"spared": {}, "widened_by": none}) %}
    {% set reach = {"models": [], "serving_views": [], "widened_by": narrow.widened_by} %}
    {% set unbuffered = seawall.downstream_of([source_id], through=["view", "ephemeral"]) %}
    {% for unique_id in seawall.downstream_of([source_id]) if unique_id not in narrow.spared %}
        {% set node = graph.nodes[unique_id] %}
        {% if node["config"]["materialized"] != "ephemeral" %}
            {% do reach.models.append(node["name"]) %}
            {% if unique_id in unbuffered and adapter.get_relation(node["database"], node["schema"], node["alias"]) %}
                {% do reach.serving_views.append(node["name"]) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {% do return(reach) %}
{% endmacro %}


{# Each source needs its own walk of the project, so a pause of hundreds records the reach of the first. #}
{% macro record_pauses(verdict, revision) %}
    {% set rows = [] %}
    {% for source_id in (verdict.pauses | list)[:100] %}
        {% set reach = seawall.pause_reach(source_id) %}
        {% do rows.append({
            "revision": revision,
            "source_id": source_id,
            "model_count": reach.models | length,
            "models": tojson(reach.models[:100]),
            "serving_views": tojson(reach.serving_views[:100]),
            "widened_by": reach.widened_by,
        }) %}
    {% endfor %}
    {% do seawall.append_rows("pauses", rows) %}
{% endmacro %}


{# A pause by curated gates alone holds the models after the destination. The destination itself must build, or its
   data could never pass again. #}
{% macro start_pauses_at_destinations(pauses) %}
    {% do seawall.run_state().update({"pause_starts": {}}) %}
    {% for source_id, events in pauses.items() if events | selectattr("curated_destination") | list | length == events | length %}
        {% set node = seawall.find_destination(events[0].curated_destination).get("node") %}
        {% do seawall.run_state().pause_starts.update({source_id: node.unique_id}) if node %}
    {% endfor %}
{% endmacro %}
