{# The pre-hook that fails a model downstream of a paused source. It runs no query. #}
{% macro gate() %}
    {% if execute and seawall.is_active() %}
        {% set reason = seawall.reason_to_hold(model) %}
        {% if reason %} {% do exceptions.raise_compiler_error(seawall.printable(reason)) %} {% endif %}
    {% endif %}
    {% do return("") %}
{% endmacro %}
