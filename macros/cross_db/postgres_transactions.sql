{# dbt-postgres sends no BEGIN: it counts on psycopg2's, which never comes after a COMMIT sent as text, nor under a
   profile's `autocommit`. And at a stricter level than read committed, a job that waited for the log's lock would
   not see what the other job wrote. #}
{% macro postgres__begin_transaction() %}
    {% call statement(auto_begin=true) %}
        {{ "commit; begin isolation level read committed; " ~ seawall.postgres_planner_settings() }}
    {% endcall %}
{% endmacro %}


{# A CTE has no statistics, and nor have rows written in the transaction. Postgres then expects one row and picks nested
   loops, which are quadratic; and it spends seconds compiling plans that run in milliseconds. #}
{% macro postgres_planner_settings() %}
    {% do return("set local enable_nestloop = off; set local jit = off") %}
{% endmacro %}


{# With `autocommit`, adapter.commit() may send nothing, but dbt needs it to know that the transaction is over. #}
{% macro postgres__commit_transaction() %}
    {% do run_query("commit") %} {% do adapter.commit() %}
{% endmacro %}


{% macro postgres__lock_log() %}
    {% call statement(auto_begin=true) %} {{ seawall.postgres_lock_sql() }} {% endcall %}
{% endmacro %}


{% macro postgres_lock_sql() %}
    {% do return("select pg_advisory_xact_lock(hashtext(" ~ seawall.literal(seawall.log_schema()) ~ "))") %}
{% endmacro %}
