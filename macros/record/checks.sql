{# Per source: the last completed check that covered it, and whether a later one started and did not complete.
   Today's poll intervals are right for this, because each change to the registry comes with a full check. #}
{% macro last_checks(sources, logged_checks) %}
    {% set is_covered = "(max_poll_minutes is null or poll_minutes <= max_poll_minutes)" %}
    with
        scope_numbers as (
            select
                max_poll_minutes,
                max(check_number) as started,
                max(case when stage = 'completed' then check_number end) as completed
            from {{ logged_checks }} as checks
            group by max_poll_minutes
        ),

        scopes as (
            select numbers.max_poll_minutes, started, completed, max(checks.checked_at) as completed_at
            from scope_numbers as numbers
            left join
                {{ logged_checks }} as checks
                on numbers.completed = checks.check_number
                and checks.stage = 'completed'
                and coalesce(numbers.max_poll_minutes, -1) = coalesce(checks.max_poll_minutes, -1)
            group by numbers.max_poll_minutes, started, completed
        ),

        covering as (
            select
                sources.source_id,
                scopes.*,
                max(scopes.completed) over (partition by sources.source_id) as last_completed
            from
                {{ sources }} as sources
                {{ seawall.left_join() }} scopes on true
                {{ seawall.where_joined("source_id is not null and started is not null and " ~ is_covered) }}
        )

    select
        source_id,
        max(case when completed = last_completed then completed_at end) as completed_at,
        max(started) > coalesce(max(completed), 0) as has_unfinished_check
    from covering
    group by source_id
{% endmacro %}


{# Whether a row of the tables log shows what became of the table: its schema was seen, and it was readable or gone. #}
{% macro is_observation(table_row) -%}
    ({{ table_row }}.is_visible and {{ table_row }}.state in ('present', 'missing'))
{%- endmacro %}


{# While a table's newest row is a real observation, every later check that covered it confirmed it. #}
{% macro last_good_check(table_row, check_row) -%}
    case
        when {{ seawall.is_observation(table_row) }}
        then {{ check_row }}.completed_at
        else {{ table_row }}.last_checked_at
    end
{%- endmacro %}
