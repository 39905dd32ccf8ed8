{# Every timestamp is UTC without a zone, so no session setting can move it. #}
{% macro timestamp_literal(moment) %}
    {% do return(adapter.dispatch("timestamp_literal", "seawall")(moment)) %}
{% endmacro %}

{% macro default__timestamp_literal(moment) -%}
    cast('{{ moment.strftime("%Y-%m-%d %H:%M:%S.%f") }}' as timestamp)
{%- endmacro %}

{# A cast would read its text by the account's TIMESTAMP_INPUT_FORMAT. #}
{% macro snowflake__timestamp_literal(moment) -%}
    timestamp_ntz_from_parts({{ moment.timetuple()[:6] | join(", ") }}, {{ moment.microsecond * 1000 }})
{%- endmacro %}


{% macro warehouse_now() %}
    {% do return("sysdate()" if adapter.type() == "snowflake" else "(now() at time zone 'UTC')") %}
{% endmacro %}


{# Not datediff('minute'), which counts the boundaries crossed. #}
{% macro minutes_between(earlier, later) %}
    {% if adapter.type() == "snowflake" %}
        {% set seconds = "datediff('millisecond', " ~ earlier ~ ", " ~ later ~ ") / 1000" %}
    {% else %} {% set seconds = "extract(epoch from " ~ later ~ " - " ~ earlier ~ ")" %}
    {% endif %}
    {% do return("cast(" ~ seconds ~ " as double precision) / 60") %}
{% endmacro %}


{% macro add_minutes(moment, minutes) %}
    {% do return(adapter.dispatch("add_seconds", "seawall")(moment, "cast((" ~ minutes ~ ") * 60 as bigint)")) %}
{% endmacro %}

{% macro default__add_seconds(moment, seconds) -%}
    ({{ moment }} + {{ seconds }} * interval '1 second')
{%- endmacro %}

{% macro snowflake__add_seconds(moment, seconds) -%}
    dateadd('second', {{ seconds }}, {{ moment }})
{%- endmacro %}


{% macro iso_weekday(moment) %}
    {% do return(("dayofweekiso(" if adapter.type() == "snowflake" else "extract(isodow from ") ~ moment ~ ")") %}
{% endmacro %}
