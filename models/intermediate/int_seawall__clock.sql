{{ config(materialized=seawall.internal_materialization()) }}

{% set pinned = seawall.pinned_now() if execute else none %}
{% set checks = seawall.from_log("checks") %}
{% if pinned %}
    {# A later check moves a pinned clock on, even if that run did not rebuild this view. #}
    {% set literal = seawall.timestamp_literal(pinned) %}
    select case when max(checked_at) > {{ literal }} then max(checked_at) else {{ literal }} end as now_at
    from
        (
            select checked_at
            from {{ checks }} as checks
            where stage = 'completed'
            order by check_number desc, checked_at desc
            limit 1
        ) as last_check
{% else %} select {{ seawall.dialect("now") }} as now_at
{% endif %}
