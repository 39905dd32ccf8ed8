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

{# Snowflake has no advisory locks, but an UPDATE holds its table's lock. Neither of these changes a value.

   By default a session's queries may not yet see what another has just committed, while an UPDATE acts on the newest
   rows. So one that finds a revision past the visible ones tells this job to let go and wait. #}
{% macro snowflake__lock_log() %}
    {% set checks = seawall.log_relation("checks") %}
    {% for attempt in range(30) %}
        {% do run_query("update " ~ seawall.log_relation("format") ~ " set format_version = format_version") %}
        {% set visible = seawall.fetch("select max(revision) as revision from " ~ checks)[0].revision or 0 %}
        {% set unseen = run_query("update " ~ checks ~ " set stage = stage where revision > " ~ visible | int) %}
        {% if unseen.rows[0][0] == 0 %} {% do return(none) %} {% endif %}
        {% do run_query("rollback work") %}
        {% do run_query("select system$wait(1)") %}
        {% do seawall.begin_transaction() %}
    {% endfor %}
    {% do run_query("rollback work") %}
    {% do seawall.fail(
        "This Snowflake session still cannot see what another job recorded in " ~ seawall.log_schema()
        ~ ". Run again, or set the account's READ_CONSISTENCY_MODE to 'GLOBAL'."
    ) %}
{% endmacro %}
