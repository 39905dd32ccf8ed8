{# What a gate found, in words, from the columns of gate_verdicts(). #}
{% macro gate_detail() %}
    {% set day = "case when is_whole_day then ' on ' || left(cast(cast(measured_day as date) as text), 10) else '' end" %}
    case
        when check_kind = 'freshness' and measured_value is null
        then 'no data: no row has a ' || column_name || ' that could be fresh'
        when check_kind = 'freshness'
        then
            'the newest '
            || column_name
            || ' is '
            || {{ seawall.rounded_text("measured_value", 0) }}
            || ' minutes old'
        when check_kind = 'row_count'
        then {{ seawall.rounded_text("measured_value", 0) }} || ' rows'
        when unit = 'ratio'
        then
            {{ seawall.rounded_text("measured_value", 0) }}
            || ' rows'
            || {{ day }}
            || ', '
            || {{ seawall.rounded_text("own_score", 2) }}
            || ' times the usual '
            || {{ seawall.rounded_text("usual", 0) }}
            || ' of this weekday'
        when unit = 'z' and is_sensitive
        then
            'the mean of '
            || column_name
            || {{ day }}
            || ' is '
            || {{ seawall.rounded_text("own_score", 1) }}
            || ' standard deviations from the usual one'
        when unit = 'z'
        then
            'the mean of '
            || column_name
            || {{ day }}
            || ' is '
            || {{ seawall.mean_text("measured_value") }}
            || ', '
            || {{ seawall.rounded_text("own_score", 1) }}
            || ' standard deviations from the usual '
            || {{ seawall.mean_text("usual") }}
        when unit = 'values' and own_score = 0
        then column_name || ' has nothing new'
        when check_kind = 'json_keys'
        then
            column_name
            || coalesce(' gained ' || {{ seawall.keys_text("appeared") }}, '')
            || case when appeared is not null and vanished is not null then ' and' else '' end
            || coalesce(' lost ' || {{ seawall.keys_text("vanished") }}, '')
        when unit = 'values' and is_sensitive
        then
            column_name
            || ' has '
            || {{ seawall.counted_text("appeared_count", "value") }}
            || ' not seen lately'
        when unit = 'values'
        then column_name || ' has values not seen lately:' || appeared
        else finding
    end || case
        when stand_in_name is not null and own_outcome <> 'pass'
        then '. The new column ' || stand_in_name || ' is filled instead, so it was probably renamed'
        else ''
    end
{% endmacro %}


{% macro keys_text(keys) -%}
    case
        when is_sensitive
        then {{ seawall.counted_text("nullif(" ~ keys ~ "_count, 0)", "key") }}
        else 'the keys' || {{ keys }}
    end
{%- endmacro %}


{% macro counted_text(count, noun) -%}
    cast({{ count }} as text) || case when {{ count }} = 1 then ' {{ noun }}' else ' {{ noun }}s' end
{%- endmacro %}


{% macro rounded_text(number, places) -%}
    cast(cast(greatest(least({{ number }}, 1e30), -1e30) as decimal(38, {{ places }})) as text)
{%- endmacro %}


{# At two places, a small mean and its baseline would both read 0.00. #}
{% macro mean_text(number) -%}
    case
        when abs(usual) < 0.1
        then {{ seawall.rounded_text(number, 5) }}
        else {{ seawall.rounded_text(number, 2) }}
    end
{%- endmacro %}
