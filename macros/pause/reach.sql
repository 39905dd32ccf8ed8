{# The models that a source's pause holds, and what goes on serving the changed table: views that exist, and tables
   that the warehouse refreshes by itself. #}
{% macro pause_reach(source_id) %}
    {% set reach = {"models": [], "serving_views": [], "widened_by": none} %}
    {% set stored, key = seawall.stored_objects(), seawall.held_keys([source_id]).get(source_id) %}
    {% set unbuffered, built = seawall.downstream_of([source_id], through=["view", "ephemeral", "dynamic_table"]), [] %}
    {% for unique_id in seawall.downstream_of([source_id]) %}
        {% set node = graph.nodes[unique_id] %}
        {% set own_key = seawall.node_relation_key(node) if unique_id in unbuffered and node["relation_name"] else none %}
        {% do built.append(own_key) %}
        {% if node["config"]["materialized"] != "ephemeral" %}
            {% do reach.models.append(node["name"]) %}
            {% do reach.serving_views.append(node["name"]) if own_key in stored %}
        {% endif %}
    {% endfor %}
    {% for other, object in stored.items() | list if object.is_self_refreshing and other not in built %}
        {% do reach.serving_views.append(object.schema_name ~ "." ~ object.object_name) if seawall.relations_read(object.definition, [key]) %}
    {% endfor %}
    {% do return(reach) %}
{% endmacro %}


{# Rows of the pauses log. Each source needs its own walk of the project, so of hundreds only the first get one. #}
{% macro reach_rows(verdict, source_ids) %}
    {% set rows = [] %}
    {% for source_id in source_ids[:100] %}
        {% set is_for_remap = source_id not in verdict.pauses %}
        {% set reach = seawall.remap_reach(verdict, source_id) if is_for_remap else seawall.pause_reach(source_id) %}
        {% do rows.append({
            "source_id": source_id,
            "model_count": reach.models | length,
            "models": tojson(reach.models[:100]),
            "serving_views": tojson(reach.serving_views[:100]),
            "widened_by": reach.widened_by,
            "is_for_remap": is_for_remap,
        }) %}
    {% endfor %}
    {% do return(rows) %}
{% endmacro %}


{# The sources whose row in the pauses log is about a remap. #}
{% macro only_remapped(verdict) %}
    {% do return(verdict.remaps | reject("in", verdict.pauses) | reject("in", verdict.overridden) | list) %}
{% endmacro %}


{% macro record_pauses(verdict, revision) %}
    {% set rows = seawall.reach_rows(verdict, verdict.pauses | list + seawall.only_remapped(verdict)) %}
    {% for row in rows %} {% do row.update({"revision": revision}) %} {% endfor %}
    {% do seawall.append_rows("pauses", rows) %}
{% endmacro %}


{# An edit of a model, a macro or a var changes what is held with no change to any table, and the log must follow. #}
{% macro has_reach_changed(verdict) %}
    {% set source_ids = (verdict.pauses | list)[:100] | select("in", verdict.narrowed) | list
        + seawall.only_remapped(verdict) %}
    {% if not source_ids %} {% do return(false) %} {% endif %}
    {% set query = "select * from (" ~ seawall.by_recency(seawall.log_relations().pauses) ~ ") as ranked where recency = 1 and source_id in ("
        ~ seawall.literal_list(source_ids) ~ ")" %}
    {% set logged = {} %}
    {% for row in seawall.fetch(query) %} {% do logged.update({row.source_id: row}) %} {% endfor %}
    {% for row in seawall.reach_rows(verdict, source_ids[:50]) %}
        {% set last = logged.get(row.source_id) %}
        {% if last and (last.is_for_remap or false) == row.is_for_remap %}
            {% if (last.model_count, fromjson(last.models) | sort, last.widened_by) != (row.model_count, fromjson(row.models) | sort, row.widened_by) %}
                {% do return(true) %}
            {% endif %}
        {% elif row.model_count %} {% do return(true) %}
        {% endif %}
    {% endfor %}
    {% do return(false) %}
{% endmacro %}
