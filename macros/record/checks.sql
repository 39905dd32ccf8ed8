{# One row: the last completed check, and whether a later one started and did not complete. #}
{% macro last_check(logged_checks) %}
    select
        max(
            case
                when checks.stage = 'completed' and checks.check_number = numbers.completed
                then checks.checked_at
            end
        ) as completed_at,
        coalesce(max(numbers.started) > coalesce(max(numbers.completed), 0), false) as has_unfinished_check
    from {{ logged_checks }} as checks
    cross join
        (
            select
                max(check_number) as started,
                max(case when stage = 'completed' then check_number end) as completed
            from {{ logged_checks }}
        ) as numbers
{% endmacro %}


{# Whether a row of the tables log stands for a look that told us about the table. #}
{% macro is_good_look(table_row) -%}
    ({{ table_row }}.is_visible and {{ table_row }}.state in ('present', 'missing'))
{%- endmacro %}


{# While a table's newest row is a good look, every later check confirmed it. #}
{% macro last_good_check(table_row, check_row) -%}
    case
        when {{ seawall.is_good_look(table_row) }}
        then {{ check_row }}.completed_at
        else {{ table_row }}.last_checked_at
    end
{%- endmacro %}
