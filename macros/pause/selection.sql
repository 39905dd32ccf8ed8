{# Those of them that are upstream of what this run selected. A check that builds nothing scans nothing. #}
{% macro gated_sources() %}
    {% set is_wanted = flags.WHICH != "run-operation" and var("seawall_gates", true) | string | lower != "false" %}
    {% set candidates = seawall.sources_with_gates() if is_wanted else [] %}
    {% if not candidates %} {% do return([]) %} {% endif %}

    {% set upstream, pending = {}, [] %}
    {% for unique_id in selected_resources if not unique_id.startswith(("test.", "unit_test.")) %}
        {% do pending.append(unique_id) %}
    {% endfor %}
    {% for unique_id in pending if unique_id not in upstream %}
        {% do upstream.update({unique_id: true}) %}
        {% do pending.extend(graph.nodes.get(unique_id, {}).get("depends_on", {}).get("nodes", [])) %}
    {% endfor %}
    {% do return(candidates | selectattr("unique_id", "in", upstream) | list) %}
{% endmacro %}
