{# `value` cast to the field's type, or to the first member of its union that allows it; none if none does. `types` holds
   each type taken apart. The SQL is put together from those parts, so a contract's text never reaches it. #}
{% macro cast_to_promise(value, field, types) %}
    {% for member in seawall.union_members(field.data_type) or [field.data_type] if member in types %}
        {% set type = types[member] %}
        {% set target = seawall.cast_target(type) %}
        {% if target and adapter.type() == "postgres" and type.name in ["varchar", "char"] and target.endswith(")") %}
            {# Postgres would cut a longer text without a word. A failing cast is the only error that a query can raise. #}
            {% set text = "cast(" ~ value ~ " as text)" %}
            {% set complaint = seawall.literal("Seawall: " ~ field.field_name ~ " does not fit " ~ target ~ "; a value has length ") %}
            {% do return(
                "cast(case when length(" ~ text ~ ") > " ~ type.capacity | int ~ " then cast(cast(" ~ complaint ~ " || length(" ~ text
                ~ ") as integer) as text) else " ~ text ~ " end as " ~ target ~ ")"
            ) %}
        {% elif target %} {% do return("cast(" ~ value ~ " as " ~ target ~ ")") %}
        {% endif %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}


{% macro cast_target(type) %}
    {% set dialect = adapter.type() %}
    {% set logical = {"float": "double", "any_integer": "bigint", "any_timestamp": "timestamp", "any_date": "timestamp", "any_time": "time"} %}
    {% set name = logical.get(type.spelling, type.name) %}
    {% set everywhere = ["smallint", "integer", "bigint", "decimal", "real", "varchar", "char", "boolean", "date", "time"] %}
    {% set own = {
        "duckdb": {"binary": "blob", "timestampltz": "timestamptz"},
        "postgres": {"binary": "bytea", "timestampltz": "timestamptz", "tinyint": "smallint"},
        "snowflake": {"timestamp": "timestamp_ntz", "timestamptz": "timestamp_tz", "timestampltz": "timestamp_ltz"},
    }[dialect] %}
    {% set native = everywhere + {
        "duckdb": ["timestamp", "timestamptz", "timetz", "interval", "uuid", "json", "tinyint", "hugeint", "utinyint", "usmallint", "uinteger", "ubigint"],
        "postgres": ["timestamp", "timestamptz", "timetz", "interval", "uuid", "json", "jsonb", "inet", "cidr"],
        "snowflake": ["binary", "variant"],
    }[dialect] %}
    {% set base = dict(own, double="double precision").get(name, name if name in native else none) %}
    {% if not base or (type.array_depth and dialect == "snowflake") %} {% do return(none) %} {% endif %}

    {% set parameters = "" %}
    {% if name == "decimal" and type.has_parameters %}
        {% set parameters = "(" ~ (type.capacity + type.scale) | int ~ ", " ~ type.scale | int ~ ")" %}
    {% elif name == "decimal" and dialect != "postgres" %}
        {# A bare decimal has three places on DuckDB and none on Snowflake. #}
        {% set parameters = "(38, 9)" %}
    {% elif name in ["varchar", "char"] and type.has_parameters %}
        {% set parameters = "(" ~ type.capacity | int ~ ")" %}
    {% elif name == "char" %} {% set base = "varchar" %}
    {% elif name.startswith("time") and type.has_parameters and (dialect != "duckdb" or name == "timestamp") %}
        {% set parameters = "(" ~ type.scale | int ~ ")" %}
    {% endif %}
    {% do return(base ~ parameters ~ "[]" * type.array_depth | int) %}
{% endmacro %}
