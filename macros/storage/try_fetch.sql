{# fetch(), or none if the warehouse refuses the query. Call it outside a transaction.

   Jinja has no try, but its `sequence` test swallows whatever taking a length raises, and taking a loop's length
   runs the rest of the loop's filter. #}
{% macro try_fetch(sql, read_only=false) %}
    {% set outcome, is_postgres = {}, adapter.type() == "postgres" %}
    {% if is_postgres and read_only %} {% do run_query("commit; begin read only") %} {% endif %}
    {% for step in ["catch", "fetch"] if step == "catch" or outcome.update({"rows": seawall.fetch(sql)}) %}
        {% do loop is sequence %}
    {% endfor %}
    {% if is_postgres and (read_only or not outcome) %} {% do run_query("rollback") %} {% endif %}
    {% do return(outcome.get("rows")) %}
{% endmacro %}
