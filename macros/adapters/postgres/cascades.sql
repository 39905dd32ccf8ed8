{# dbt-postgres replaces a table or a view with DROP ... CASCADE, which takes the views above it along. dbt would then
   build those again, but not one that is held. #}
{# Puts back the held views that this run dropped, as they were. #}
{% macro postgres__after_holds() %}
    {% set state, lost = seawall.run_state(), [] %}
    {% set holds, stored = seawall.current_holds() or {}, state.stored_objects %}
    {% set held = state.get("refused", []) + holds.get("held", {}) | list + holds.get("held_for_remaps", {}) | list %}
    {% for unique_id in seawall.models_after(held + state.get("unchecked", {}).get("held", {}) | list) %}
        {% set node = graph.nodes[unique_id] %}
        {% set view = stored.get(seawall.node_relation_key(node)) if node["config"]["materialized"] == "view" else none %}
        {% do lost.append({"node": node, "relation": node["relation_name"], "query": view.definition | trim | trim(";")}) if view and not view.get("is_outline") %}
    {% endfor %}
    {% if not lost %} {% do return(none) %} {% endif %}

    {% set query = "select name from unnest(array[" ~ seawall.literal_list(lost | map(attribute="relation")) ~ "]) as name where to_regclass(name) is null" %}
    {% set lost = lost | selectattr("relation", "in", (seawall.try_fetch(query) or []) | map(attribute="name") | list) | list %}
    {# One view may need another first. #}
    {% for _ in lost %}
        {% for view in lost if not view.get("is_back") %}
            {% do view.update({"is_back": "error" not in seawall.try_script(["create view " ~ view.relation ~ " as " ~ view.query] + seawall.grant_statements(view))}) %}
        {% endfor %}
    {% endfor %}
    {% set failed = lost | rejectattr("is_back") | map(attribute="node.name") | list %}
    {% do seawall.warn("dbt dropped the held views " ~ seawall.abridged(failed) ~ " with a model that they read, and they no longer fit it.") if failed %}
{% endmacro %}


{% macro grant_statements(view) %}
    {% set node, statements = view.node, [] %}
    {% set relation = api.Relation.create(database=node["database"], schema=node["schema"], identifier=node["alias"]) %}
    {% for privilege, grantees in (node["config"].get("grants") or {}).items() if grantees %}
        {% do statements.append(get_grant_sql(relation, privilege, seawall.as_list(grantees))) %}
    {% endfor %}
    {% do return(statements) %}
{% endmacro %}


{# A materialized view could only be put back by reading the changed table. Why rebuilding this model would drop a held
   one, or none. #}
{% macro postgres__harm_of_replacing(node, holds) %}
    {% if "has_materialized_view" not in holds %}
        {% set held = graph.nodes.values() | selectattr("unique_id", "in", dict(holds.held, **holds.held_for_remaps)) %}
        {% do holds.update({"has_materialized_view": "materialized_view" in held | map(attribute="config.materialized") | list}) %}
    {% endif %}
    {% if not holds.has_materialized_view %} {% do return(none) %} {% endif %}
    {% set is_replaced = node.config.materialized in ["table", "view"] or should_full_refresh() %}
    {% set above = seawall.models_after(seawall.readers().get(node.unique_id, []), through=["view", "ephemeral", "materialized_view"]) if is_replaced else [] %}
    {% for unique_id in above if unique_id in holds.held or unique_id in holds.held_for_remaps %}
        {% set view = graph.nodes[unique_id] %}
        {% if view["config"]["materialized"] == "materialized_view" and adapter.get_relation(view["database"], view["schema"], view["alias"]) %}
            {% do return("Seawall held " ~ node.name ~ " because replacing it would drop the materialized view " ~ view["name"] ~ ", which is held and could not be built again.") %}
        {% endif %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}
