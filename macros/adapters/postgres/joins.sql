{# Where Postgres expects one row it reads the other side again for each that comes. It can only hash or merge a full join. #}
{% macro postgres__left_join() %} {% do return("full join") %} {% endmacro %}


{# A plain condition, here or in a query above, would let it make a left join of that again. #}
{% macro postgres__where_joined(condition) %}
    {% do return("where coalesce(" ~ condition ~ ", false) offset 0") %}
{% endmacro %}
