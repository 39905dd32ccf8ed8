{# Runs the body of a call block up to its first error, which only dbt.log then has. Use it outside a transaction.

   Jinja has no try, but its `sequence` test swallows whatever taking a length raises, and taking a loop's length
   runs the rest of the loop's filter. #}
{% macro attempt() %}
    {% set outcome = {} %}
    {% for step in ["catch", "run"] if step == "catch" or outcome.update({"text": caller()}) %}
        {% do loop is sequence %}
    {% endfor %}
    {% if adapter.type() == "postgres" and not outcome %} {% do run_query("rollback") %} {% endif %}
{% endmacro %}


{# fetch(), or none if the warehouse refuses the query. Call it outside a transaction. #}
{% macro try_fetch(sql, read_only=false) %}
    {% set outcome, is_read_only = {}, read_only and adapter.type() == "postgres" %}
    {% if is_read_only %} {% do run_query("commit; begin read only") %} {% endif %}
    {% call seawall.attempt() %} {% do outcome.update({"rows": seawall.fetch(sql)}) %} {% endcall %}
    {% if is_read_only and outcome %} {% do run_query("rollback") %} {% endif %}
    {% do return(outcome.get("rows")) %}
{% endmacro %}


{# Runs statements until one is refused, and says whether none was. `is_locked` makes an overlapping job wait, so that
   it does not copy the same rows. Each statement must be safe to run again. #}
{% macro try_statements(statements, is_locked=false) %}
    {% if adapter.type() == "postgres" %}
        {% set lock = [seawall.postgres_lock_sql()] if is_locked else [] %}
        {% set script = ["commit", "begin isolation level read committed"] + lock + statements + ["commit"] %}
        {% do return(seawall.try_fetch(script | join(";\n")) is not none) %}
    {% endif %}
    {% set refused, has_transaction = [], is_locked and adapter.type() == "snowflake" %}
    {% if has_transaction %} {% do seawall.begin_transaction() %} {% do seawall.lock_log() %} {% endif %}
    {% for statement in statements if not refused %}
        {% do refused.append(statement) if seawall.try_fetch(statement) is none %}
    {% endfor %}
    {% do seawall.commit_transaction() if has_transaction %}
    {% do return(not refused) %}
{% endmacro %}
