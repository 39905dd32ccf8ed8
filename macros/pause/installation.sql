{# A package cannot give the project's models a pre-hook, so a policy that says pause may have nothing behind it. #}
{% macro warn_if_ungated(verdict) %}
    {% set ungated = [] %}
    {% for node in graph.nodes.values() if node["resource_type"] in ["model", "snapshot"] and node["package_name"] != "seawall" %}
        {% if node["config"]["materialized"] != "ephemeral" and "seawall.gate" not in node["config"]["pre-hook"] | string %}
            {% do ungated.append(node["unique_id"]) %}
        {% endif %}
    {% endfor %}
    {% do seawall.warn_of_exposed(ungated, verdict) if ungated %}
{% endmacro %}


{% macro warn_of_exposed(ungated, verdict) %}
    {% set query %}
        with {{ seawall.open_record_ctes() }}
        select distinct source_id from source_policies where action = 'pause_and_alert' and change_kind <> 'gate_failure'
    {% endset %}
    {% set may_pause = seawall.fetch(query) + verdict.gate_results | selectattr("mode", "eq", "block") | list %}
    {% set guarded = seawall.downstream_of(may_pause | map(attribute="source_id") | unique(case_sensitive=true) | list) %}
    {% set exposed = ungated | select("in", guarded) | list %}
    {% if not exposed %} {% do return(none) %} {% endif %}

    {% set names = [] %}
    {% for unique_id in exposed %} {% do names.append(graph.nodes[unique_id]["name"]) %} {% endfor %}
    {% do seawall.warn(
        "THE GATE IS NOT INSTALLED on " ~ seawall.abridged(names) ~ ". A policy upstream says pause_and_alert, and nothing can pause them."
        ~ (" THEY WILL BUILD ON A PAUSED SOURCE NOW." if exposed | select("in", verdict.held) | list else "")
        ~ " Add to dbt_project.yml:\n"
        ~ '  models:    {+pre-hook: "{{ seawall.gate() }}"}\n'
        ~ '  snapshots: {+pre-hook: "{{ seawall.gate() }}"}'
    ) %}
{% endmacro %}
