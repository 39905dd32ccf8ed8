{# dbt-postgres sends no BEGIN: it counts on psycopg2's, which never comes after a COMMIT sent as text, nor under a
   profile's `autocommit`. And at a stricter level than read committed, a job that waited for the log's lock would
   not see what the other job wrote.

   Rows written in the transaction have no statistics. Postgres then expects one row and picks nested loops, which are
   quadratic; and it spends seconds compiling plans that run in milliseconds. #}
{% macro postgres__begin_transaction() %}
    {% call statement(auto_begin=true) %}
        {{ "commit; begin isolation level read committed; set local enable_nestloop = off; set local jit = off" }}
    {% endcall %}
{% endmacro %}


{# With `autocommit`, adapter.commit() may send nothing, but dbt needs it to know that the transaction is over. #}
{% macro postgres__commit_transaction() %}
    {% do run_query("commit") %} {% do adapter.commit() %}
{% endmacro %}
