{# The pre-hook that fails a model downstream of a paused source. #}
{% macro gate() %}
    {% if execute and seawall.is_active() and model.package_name != "seawall" %}
        {% set state = seawall.run_state() %}
        {% do seawall.measure_unnoticed(seawall.compiled_sql(model)) if state.get("unmeasured") %}
        {% do seawall.measure_destinations(model) if state.get("gate_subjects") %}
        {% set reason = seawall.reason_to_hold(model) or (seawall.log_place().neighbour and seawall.reads_neighbours_view(model)) %}
        {% if reason %} {% do exceptions.raise_compiler_error(seawall.printable(reason)) %} {% endif %}
        {# The model is about to replace its view, so what that view read no longer counts. #}
        {% do state.stored_objects.pop(seawall.node_relation_key(model), none) if "stored_objects" in state %}
    {% endif %}
    {% do return("") %}
{% endmacro %}
