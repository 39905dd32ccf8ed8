{# For a join whose cost must not depend on the warehouse's statistics, since one check can multiply a log table:
       from events {{ seawall.left_join() }} actions on <equalities>
       {{ seawall.where_joined("events.event_id is not null") }}
   The condition must hold only for rows of the first table, and nothing may follow it in the query. #}
{% macro left_join() %} {% do return(seawall.warehouse().left_join) %} {% endmacro %}


{% macro where_joined(condition) %} {% do return(seawall.dialect("where_joined", condition)) %} {% endmacro %}
