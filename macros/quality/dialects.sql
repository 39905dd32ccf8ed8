{# Whether the pattern is found anywhere in the text. #}
{% macro has_match(text, pattern) %}
    {% do return(adapter.dispatch("has_match", "seawall")(text, seawall.literal(pattern))) %}
{% endmacro %}

{% macro duckdb__has_match(text, pattern) -%} regexp_matches({{ text }}, {{ pattern }}) {%- endmacro %}

{% macro postgres__has_match(text, pattern) -%}({{ text }} collate "default" ~ {{ pattern }}) {%- endmacro %}

{% macro snowflake__has_match(text, pattern) -%}
    (regexp_count(collate({{ text }}, ''), {{ pattern }}) > 0)
{%- endmacro %}


{# Rows that hold a null are left out. #}
{% macro count_distinct(values) %}
    {% if values | length == 1 or adapter.type() == "snowflake" %}
        {% do return("count(distinct " ~ values | join(", ") ~ ")") %}
    {% endif %}
    {% do return("count(distinct case when " ~ values | join(" is not null and ") ~ " is not null then row(" ~ values | join(", ") ~ ") end)") %}
{% endmacro %}


{# The distinct texts, joined by the unit separator. #}
{% macro distinct_texts(text) %}
    {% do return("listagg(distinct " ~ text ~ ", '\\x1f')" if adapter.type() == "snowflake" else "string_agg(distinct " ~ text ~ ", chr(31))") %}
{% endmacro %}


{# The top-level keys of a JSON object, joined by the unit separator. None where the type cannot be read safely. #}
{% macro joined_json_keys(column) %}
    {% do return(adapter.dispatch("joined_json_keys", "seawall")(column) | trim or none) %}
{% endmacro %}

{% macro duckdb__joined_json_keys(column) %}
    array_to_string(json_keys(try_cast({{ column.sql }} as json)), chr(31))
{% endmacro %}

{% macro postgres__joined_json_keys(column) %}
    {% if column.family in ["json", "jsonb"] %}
        case
            when {{ column.family }}_typeof({{ column.sql }}) = 'object'
            then
                (
                    select string_agg(found, chr(31))
                    from {{ column.family }}_object_keys({{ column.sql }}) as found
                )
        end
    {% endif %}
{% endmacro %}

{% macro snowflake__joined_json_keys(column) %}
    {% set document = "try_parse_json(" ~ column.sql ~ ")" if column.kind == "text" else "cast(" ~ column.sql ~ " as variant)" %}
    array_to_string(object_keys(as_object({{ document }})), chr(31))
{% endmacro %}


{# When the statement began, in UTC, by the warehouse's own clock. #}
{% macro statement_start() %} {% do return(adapter.dispatch("statement_start", "seawall")()) %} {% endmacro %}

{% macro default__statement_start() %} {% do return(seawall.warehouse_now()) %} {% endmacro %}

{% macro postgres__statement_start() %}
    {% do return("(statement_timestamp() at time zone 'UTC')") %}
{% endmacro %}


{# A column of any type as text. #}
{% macro cast_to_text(sql, family) %}
    {% do return(adapter.dispatch("cast_to_text", "seawall")(sql, family)) %}
{% endmacro %}

{% macro default__cast_to_text(sql, family) %} {% do return("cast(" ~ sql ~ " as text)") %} {% endmacro %}

{# These have no cast to text. The catalog does not say whether an array or an object is structured, so all go by VARIANT. #}
{% macro snowflake__cast_to_text(sql, family) %}
    {% if family in ["geography", "geometry"] %} {% do return("st_asewkt(" ~ sql ~ ")") %} {% endif %}
    {% set between = {"vector": "array", "array": "variant", "struct": "variant", "map": "variant"}.get(family) %}
    {% do return("cast(" ~ ("cast(" ~ sql ~ " as " ~ between ~ ")" if between else sql) ~ " as text)") %}
{% endmacro %}


{# Seconds since 1970 under any session zone. A time without a zone counts as UTC. #}
{% macro epoch_seconds(moment) %}
    {% do return("date_part(epoch_second, " ~ moment ~ ")" if adapter.type() == "snowflake" else "extract(epoch from " ~ moment ~ ")") %}
{% endmacro %}


{# An aware datetime, to compare with a column of this kind. A column without a zone gets its wall time. #}
{% macro moment_literal(moment, kind) %}
    {% if kind != "instant" %}
        {% do return(seawall.timestamp_literal(moment.replace(tzinfo=none))) %}
    {% endif %}
    {% do return(("to_timestamp_tz(" if adapter.type() == "snowflake" else "to_timestamp(") ~ moment.timestamp() | int ~ ")") %}
{% endmacro %}


{# An ISO 8601 date or time as an aware datetime in UTC, or none. #}
{% macro as_moment(value) %}
    {% set found = modules.re.fullmatch(
        "([12][0-9]{3})-(0[1-9]|1[0-2])-([0-3][0-9])(?:[ T]([0-2][0-9]):([0-5][0-9])(?::([0-5][0-9])[.0-9]*)?)? ?(?:Z|([-+])([0-9]{2}):?([0-9]{2})?)?", value | string
    ) %}
    {% if not found %} {% do return(none) %} {% endif %}
    {% set year, month, day, hour, minute, second, _, zone_hours, zone_minutes = found.groups("0") | map("int") | list %}
    {% set offset = (zone_hours * 60 + zone_minutes) * (-1 if found.group(7) == "-" else 1) %}
    {% do return(
        modules.datetime.datetime(year, month, 1, tzinfo=modules.pytz.utc)
        + modules.datetime.timedelta(days=day - 1, hours=hour, minutes=minute - offset, seconds=second)
    ) %}
{% endmacro %}
