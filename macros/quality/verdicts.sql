{# What a scan gives for a gate. `skipped_as` is the outcome of one that could not be measured, and
   `values_command` runs its `values_query`. #}
{% macro measurement_columns() %}
    {% do return(seawall.log_tables()["gate_results"] ~ ", is_history boolean, is_sensitive boolean, skipped_as text, finding text, warn_below float, values_command text") %}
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
                baselines.appeared_count,
                baselines.difference_count - baselines.appeared_count as vanished_count,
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
        ),

        explained as (
            select
                *,
                case
                    when own_outcome not in ('fail', 'warn')
                    then null
                    when unit = 'values'
                    then values_query || appeared || ')' || '{{ seawall.most_frequent_first() }}'
                    else values_query
                end as own_query
            from decided
        )

        {% set definition = seawall.log_tables()["gate_results"] %}
    select
        {{ seawall.select_list(definition, {
            "score": "case when excuse is null then own_score end",
            "baseline": "usual",
            "outcome": "own_outcome",
            "detail": "left(coalesce(excuse, " ~ seawall.gate_detail() ~ "), 1000)"
                ~ " || coalesce(case when own_query is not null then '. To see the values: ' || values_command end, '')",
            "values_query": "own_query",
            "stand_in_name": "case when own_outcome in ('warn', 'fail') then stand_in_name end",
        }, "explained", seawall.parse_columns(definition)) }}
    from explained
{% endmacro %}
