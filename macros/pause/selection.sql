{# The sources with gates that are upstream of what this run selected. A check that builds nothing scans nothing.
   The others that could block wait in `unmeasured`, in case a model turns out to read one. #}
{% macro gated_sources() %}
    {% set is_wanted = flags.WHICH != "run-operation" and var("seawall_gates", true) | string | lower != "false" %}
    {% set candidates = seawall.sources_with_gates() if is_wanted else [] %}
    {% if not candidates %} {% do return([]) %} {% endif %}

    {% set nodes, upstream, walk = dict(graph.nodes, **graph.get("functions", {})), {}, namespace(frontier=[]) %}
    {# `dbt retry` does not say what it selected. #}
    {% for unique_id in selected_resources or nodes if not unique_id.startswith(("test.", "unit_test.")) %}
        {% do walk.frontier.append(unique_id) %}
    {% endfor %}
    {% for _ in range(nodes | length + 1) %}
        {% set next = [] %}
        {% for unique_id in walk.frontier if unique_id not in upstream %}
            {% do upstream.update({unique_id: true}) %}
            {% set node = nodes.get(unique_id, {}) %}
            {% do next.extend(seawall.function_parents(node) if unique_id.startswith("function.") else node.get("depends_on", {}).get("nodes", [])) %}
        {% endfor %}
        {% if not next %} {% break %} {% endif %}
        {% set walk.frontier = next %}
    {% endfor %}

    {# A model may read the table under another source's name. #}
    {% set read_keys, wanted, unmeasured = {}, [], {} %}
    {% for source in seawall.dbt_sources() if source.unique_id in upstream %}
        {% do read_keys.update({seawall.relation_key(source): true}) %}
    {% endfor %}
    {% for source in candidates %}
        {% set key = seawall.relation_key(source) %}
        {% if key in read_keys %} {% do wanted.append(source) %}
        {% elif seawall.may_block(source) %} {% do unmeasured.setdefault(key, []).append(source) %}
        {% endif %}
    {% endfor %}
    {% do seawall.run_state().update({"unmeasured": unmeasured}) %}
    {% do return(wanted) %}
{% endmacro %}


{# Errs towards yes. #}
{% macro may_block(source) %}
    {% set declared = [seawall.json_safe(source.written), seawall.contract_files().get(source.source_id)] %}
    {% do return(modules.re.search('(?i)"mode": "(?!observe")', tojson(declared)) is not none) %}
{% endmacro %}
