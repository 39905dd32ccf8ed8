{% macro begin_transaction() %} {% do adapter.dispatch("begin_transaction", "seawall")() %} {% endmacro %}

{% macro default__begin_transaction() %}
    {% call statement(auto_begin=true) %} select 1 {% endcall %}
{% endmacro %}

{# dbt-snowflake sends no BEGIN or COMMIT of its own, and warns about the bare words. #}
{% macro snowflake__begin_transaction() %} {% do run_query("begin transaction") %} {% endmacro %}


{% macro commit_transaction() %} {% do adapter.dispatch("commit_transaction", "seawall")() %} {% endmacro %}

{% macro default__commit_transaction() %} {% do adapter.commit() %} {% endmacro %}

{% macro snowflake__commit_transaction() %} {% do run_query("commit work") %} {% endmacro %}


{# Keeps a single write made outside begin_transaction(). Only psycopg2 opens a transaction unasked. #}
{% macro commit_statement() %}
    {% if adapter.type() == "postgres" %} {% do run_query("commit") %} {% endif %}
{% endmacro %}


{# Makes other writers of this log wait until the transaction ends. #}
{% macro lock_log() %} {% do adapter.dispatch("lock_log", "seawall")() %} {% endmacro %}

{# One process at a time can open a DuckDB file for writing. #}
{% macro default__lock_log() %} {% endmacro %}

{# Snowflake has no advisory locks, but an UPDATE holds its table's lock. This one changes no value. #}
{% macro snowflake__lock_log() %}
    {% do run_query("update " ~ seawall.log_relation("format") ~ " set format_version = format_version") %}
{% endmacro %}
