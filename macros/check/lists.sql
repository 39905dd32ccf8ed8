{% macro as_list(value) %}
    {% if value is none %} {% do return([]) %} {% endif %}
    {% do return(value | list if value is iterable and value is not string and value is not mapping else [value]) %}
{% endmacro %}


{% macro flattened(lists) %}
    {% set items = [] %}
    {% for part in lists %} {% do items.extend(part) %} {% endfor %}
    {% do return(items) %}
{% endmacro %}
