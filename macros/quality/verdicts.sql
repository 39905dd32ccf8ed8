{# What a scan gives for a gate. `skipped_as` is the outcome of one that could not be measured. #}
{% macro measurement_columns() %}
    {% do return(seawall.log_tables()["gate_results"] ~ ", is_history boolean, is_sensitive boolean, skipped_as text, finding text, warn_below float") %}
{% endmacro %}


{# Each measurement with its score, outcome and detail, as a row of the gate_results log. #}
{% macro gate_verdicts(measured, baselines) %}
    {% set needed = "case unit when 'ratio' then 2 when 'z' then 7 when 'values' then 1 else 0 end" %}
    with
        scored as (
            select
                measured.*,
                baselines.baseline as usual,
                baselines.appeared,
                baselines.vanished,
                coalesce(baselines.history_count, 0) as history_count,
                case
                    when unit = 'share'
                    then measured_value / nullif(row_count, 0)
                    when unit = 'ratio'
                    then
                        case
                            when measured_value = baselines.baseline
                            then 1
                            else measured_value / nullif(baselines.baseline, 0)
                        end
                    {# A mean that never moved would make any change infinite. #}
                    when unit = 'z'
                    then
                        abs(measured_value - baselines.baseline)
                        / greatest(baselines.spread, abs(baselines.baseline) / 100, 1e-9)
                    when unit = 'values'
                    then baselines.difference_count
                    else measured_value
                end as own_score
            from {{ measured }} as measured
            left join
                {{ baselines }} as baselines
                on measured.source_id = baselines.source_id
                and measured.gate_name = baselines.gate_name
            where not is_history
        ),

        excused as (
            select
                *,
                case
                    when skipped_as is not null
                    then finding
                    when
                        check_kind in ('freshness', 'row_count', 'sql')
                        and (check_kind = 'freshness' or measured_value is not null)
                    then null
                    when
                        unit <> 'ratio'
                        and (
                            row_count = 0
                            or measured_value is null
                            or (unit = 'values' and measured_value = 0 and history_count = 0)
                        )
                    then 'no data to judge'
                    when history_count < {{ needed }}
                    then
                        'too little history: '
                        || cast(history_count as text)
                        || ' of '
                        || cast({{ needed }} as text)
                        || case
                            unit
                            when 'ratio'
                            then ' earlier days of this weekday'
                            when 'z'
                            then ' earlier days'
                            else ' earlier run'
                        end
                    when own_score is null
                    then 'the baseline is 0 rows'
                end as excuse,
                case
                    when is_exclusive
                    then coalesce(own_score > low, true) and coalesce(own_score < high, true)
                    else coalesce(own_score >= low, true) and coalesce(own_score <= high, true)
                end
                = coalesce(is_inverted, false) as is_outside
            from scored
        ),

        decided as (
            select
                *,
                case
                    when excuse is not null
                    then coalesce(skipped_as, 'not_evaluated')
                    when own_score is null or is_outside
                    then 'fail'
                    when own_score > warn_above or own_score < warn_below
                    then 'warn'
                    else 'pass'
                end as own_outcome
            from excused
        )

        {% set definition = seawall.log_tables()["gate_results"] %}
    select
        {{ seawall.select_list(definition, {
            "score": "case when excuse is null then own_score end",
            "baseline": "usual",
            "outcome": "own_outcome",
            "detail": "left(coalesce(excuse, " ~ seawall.gate_detail() ~ "), 1000)",
            "stand_in_name": "case when own_outcome in ('warn', 'fail') then stand_in_name end",
        }, "decided", seawall.parse_columns(definition)) }}
    from decided
{% endmacro %}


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
            || coalesce(' gained the keys' || appeared, '')
            || case when appeared is not null and vanished is not null then ' and' else '' end
            || coalesce(' lost the keys' || vanished, '')
        when unit = 'values'
        then
            column_name
            || ' has values not seen lately'
            || case when is_sensitive then '' else ':' || appeared end
        else finding
    end || case
        when stand_in_name is not null and own_outcome <> 'pass'
        then '. The new column ' || stand_in_name || ' is filled instead, so it was probably renamed'
        else ''
    end
{% endmacro %}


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
