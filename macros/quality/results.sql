{# What a scan gives for a gate. `skipped_as` is the outcome of one that could not be measured, and
   `values_command` runs its `values_query`. #}
{% macro measurement_columns() %}
    {% do return(seawall.log_tables()["gate_results"] ~ ", is_history boolean, is_sensitive boolean, skipped_as text, finding text, warn_below float, values_command text") %}
{% endmacro %}


{# Each measurement with its score, outcome and detail, as a row of the gate_results log. #}
{% macro gate_results(measured, baselines) %}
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
                {# The spread has a floor, as a mean that never moved would make any change infinite. #}
                {{ seawall.first_rule([
                    ("unit = 'share'", "measured_value / nullif(row_count, 0)"),
                    ("unit = 'ratio' and measured_value = baselines.baseline", "1"),
                    ("unit = 'ratio'", "measured_value / nullif(baselines.baseline, 0)"),
                    ("unit = 'z'", "abs(measured_value - baselines.baseline) / greatest(baselines.spread, abs(baselines.baseline) / 100, 1e-9)"),
                    ("unit = 'values'", "baselines.difference_count"),
                    ("true", "measured_value"),
                ]) }}
                as own_score
            from {{ measured }} as measured
            left join
                {{ baselines }} as baselines
                on measured.source_id = baselines.source_id
                and measured.gate_name = baselines.gate_name
            where not is_history
        ),

        bounded as (
            select
                *,
                {{ seawall.first_sentence([
                    ("skipped_as is not null", "{finding}"),
                    ("check_kind = 'freshness' or (check_kind in ('row_count', 'sql') and measured_value is not null)", none),
                    ("unit <> 'ratio' and (row_count = 0 or measured_value is null or (unit = 'values' and measured_value = 0 and history_count = 0))", "no data to judge"),
                    ("unit = 'ratio' and history_count < 2", "too little history: {=history_count} of 2 earlier days of this weekday"),
                    ("unit = 'z' and history_count < 7", "too little history: {=history_count} of 7 earlier days"),
                    ("unit = 'values' and history_count < 1", "too little history: 0 of 1 earlier run"),
                    ("own_score is null", "the baseline is 0 rows"),
                ]) }}
                as why_unjudged,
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
                {{ seawall.first_rule([
                    ("why_unjudged is not null", "coalesce(skipped_as, 'not_evaluated')"),
                    ("own_score is null or is_outside", "'fail'"),
                    ("own_score > warn_above or own_score < warn_below", "'warn'"),
                    ("true", "'pass'"),
                ]) }} as own_outcome
            from bounded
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
            "score": "case when why_unjudged is null then own_score end",
            "baseline": "usual",
            "outcome": "own_outcome",
            "detail": "substr(coalesce(why_unjudged, " ~ seawall.gate_detail() ~ "), 1, 1000)"
                ~ " || coalesce(case when own_query is not null then '. To see the values: ' || values_command end, '')",
            "values_query": "own_query",
            "stand_in_name": "case when own_outcome in ('warn', 'fail') then stand_in_name end",
        }, "explained", seawall.parse_columns(definition)) }}
    from explained
{% endmacro %}
