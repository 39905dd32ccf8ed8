{# `value` cast to the field's type, or to the first member of its union that allows it; none if none does. `types` holds
   each type taken apart. The SQL is put together from those parts, so a contract's text never reaches it. #}
{% macro cast_to_promise(value, field, types) %}
    {% for member in seawall.union_members(field.data_type) or [field.data_type] if member in types %}
        {% set target = seawall.cast_target(types[member]) %}
        {% set cast = adapter.dispatch("checked_cast", "seawall")(value, target, types[member], field) if target else none %}
        {% if cast %} {% do return(cast) %} {% endif %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}


{% macro cast_target(type) %}
    {% set logical = {"float": "double", "any_integer": "bigint", "any_timestamp": "timestamp", "any_date": "timestamp", "any_time": "time"} %}
    {% set name, warehouse = logical.get(type.spelling, type.name), seawall.warehouse() %}
    {% set is_standard = name in ["smallint", "integer", "bigint", "decimal", "real", "varchar", "char", "boolean", "date", "time"] %}
    {% set base = dict(warehouse.cast_types, double=warehouse.types.get("float")).get(name, name if is_standard else none) %}
    {% if not base %} {% do return(none) %} {% endif %}

    {% set parameters = "" %}
    {% if not type.has_parameters %} {% set base = "varchar" if name == "char" else base %}
    {% elif name == "decimal" %}
        {% set parameters = "(" ~ (type.capacity + type.scale) | int ~ ", " ~ type.scale | int ~ ")" %}
    {% elif name in ["varchar", "char"] %} {% set parameters = "(" ~ type.capacity | int ~ ")" %}
    {% elif name.startswith("time") %} {% set parameters = "(" ~ type.scale | int ~ ")" %}
    {% endif %}
    {% do return(base ~ parameters ~ "[]" * type.array_depth | int) %}
{% endmacro %}
