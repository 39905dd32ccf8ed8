{# The pause hook: the pre-hook that fails a model downstream of a paused source. #}
{% macro gate() %}
    {% if execute and model.package_name != "seawall" %}
        {% set state = seawall.run_state() %}
        {% if seawall.is_active() %}
            {% set reason = seawall.measure_and_judge(model) %}
            {# dbt-core prints a stack of macros under a compiler error, and none under a database error. dbt 2 has no
               database error, fills the first line with a heading, and always prints the stack, so it is raised here. #}
            {% do exceptions.raise_database_error(reason) if reason and seawall.is_dbt_core() %}
            {% do exceptions.raise_compiler_error("\n\n" ~ reason ~ "\n") if reason %}
            {# The model is about to replace its view, so what that view read no longer counts. #}
            {% do state.stored_objects.pop(seawall.node_relation_key(model), none) if state.get("stored_objects") %}
        {% endif %}
        {% do adapter.dispatch("after_pause_hook", "seawall")() if state.get("scripted", {}).pop(model.unique_id, none) %}
    {% endif %}
    {% do return("") %}
{% endmacro %}


{# Measures the rows that the node is about to read. Returns why it may not build, which the caller must raise, or none. #}
{% macro measure_and_judge(node) %}
    {% set state = seawall.run_state() %}
    {% if state.get("found") %}
        {% do seawall.check_unread(seawall.compiled_sql(node)) if state.found.scope.unread %}
        {% do seawall.measure_before(node) if state.get("due") %}
    {% endif %}
    {% set holds = seawall.current_holds() %}
    {% set is_clear = holds and not (holds.pauses or holds.remaps or "row_filters" in state) %}
    {% set reason = (not is_clear and seawall.reason_to_hold(node)) or (seawall.log_place().neighbour and seawall.reads_neighbours_view(node)) %}
    {% set reason = reason or (holds and var("seawall_fixed_events", none) and seawall.stale_view_message(node)) %}
    {% if not reason %} {% do return(none) %} {% endif %}
    {% do state.setdefault("refused", []).append(node.unique_id) %}
    {% do return(seawall.printable(reason)) %}
{% endmacro %}
