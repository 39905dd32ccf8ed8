{# The pre-hook that fails a model downstream of a paused source. #}
{% macro gate() %}
    {% if execute and seawall.is_active() and model.package_name != "seawall" %}
        {% do seawall.hold_or_pass(model) %}
        {# The model is about to replace its view, so what that view read no longer counts. #}
        {% set stored = seawall.run_state().get("stored_objects") %}
        {% do stored.pop(seawall.node_relation_key(model), none) if stored %}
    {% endif %}
    {% do return("") %}
{% endmacro %}


{# Looks at whatever the check could not foresee, and then fails the node if it may not build. #}
{% macro hold_or_pass(node) %}
    {% set state = seawall.run_state() %}
    {% if state.get("verdict") %}
        {% do seawall.check_unread(seawall.compiled_sql(node)) if state.unread %}
        {% do seawall.measure_unnoticed(seawall.compiled_sql(node)) if state.get("unmeasured") %}
        {% do seawall.measure_destinations(node) if state.get("gate_subjects") %}
    {% endif %}
    {% set reason = seawall.reason_to_hold(node) or (seawall.log_place().neighbour and seawall.reads_neighbours_view(node)) %}
    {% if reason %}
        {% do state.setdefault("refused", []).append(node.unique_id) %}
        {% do exceptions.raise_compiler_error(seawall.printable(reason)) %}
    {% endif %}
{% endmacro %}
