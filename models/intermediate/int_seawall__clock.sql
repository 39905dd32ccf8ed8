{{ config(materialized=seawall.internal_materialization()) }}

{% set pinned = seawall.pinned_now() if execute else none %}
with
    last_check as (
        {% set checks = seawall.long_log("checks") %}
        select max(checked_at) as completed_at
        from {{ checks }} as checks
        where
            stage = 'completed'
            and check_number
            = (select max(check_number) from {{ checks }} as checks where stage = 'completed')
    )

select
    {% if pinned %}
        {# A later check moves a pinned clock on, even if that run did not rebuild this view. #}
        {% set literal = seawall.timestamp_literal(pinned) %}
        case when completed_at > {{ literal }} then completed_at else {{ literal }} end
    {% else %} {{ seawall.warehouse_now() }}
    {% endif %} as now_at
from last_check
