{{ config(materialized=seawall.internal_materialization()) }}

{% set pinned = seawall.pinned_now() if execute else none %}
select
    last_check.*,
    {% if pinned %}
        {# A later check moves a pinned clock on, even if that run did not rebuild this view. #}
        {% set literal = seawall.timestamp_literal(pinned) %}
        case when completed_at > {{ literal }} then completed_at else {{ literal }} end
    {% else %} {{ seawall.warehouse_now() }}
    {% endif %} as now_at
from ({{ seawall.last_check(seawall.input("stg_seawall__checks")) }}) as last_check
