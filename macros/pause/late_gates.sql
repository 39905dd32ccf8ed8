{# Gates that run in a model's pre-hook, because the check could not run them. #}
{# Those of the unmeasured sources that this SQL reads, by a route that dbt's graph does not show. #}
{% macro measure_unnoticed(sql) %}
    {% set unmeasured = seawall.run_state().unmeasured %}
    {% set keys = seawall.relations_read(sql, dict(unmeasured)) %}
    {% if keys %}
        {% call seawall.in_turn() %}
            {% set waiting = [] %}
            {% for key in keys %} {% do waiting.extend(unmeasured.get(key, [])) %} {% endfor %}
            {% do seawall.announce_gates(seawall.measure_sources(waiting)) %}
            {% for key in keys %} {% do unmeasured.pop(key, none) %} {% endfor %}
        {% endcall %}
    {% endif %}
{% endmacro %}


{# The blocking gates on each destination above this model. dbt has built it by now, if this run does. #}
{% macro measure_destinations(node) %}
    {% set due = [] %}
    {% for subject in seawall.run_state().gate_subjects if subject.destination and not subject.get("is_curated") %}
        {% do subject.update({"after_destination": seawall.models_after_destination(subject)}) if "after_destination" not in subject %}
        {% do due.append(subject) if node.unique_id in subject.after_destination %}
    {% endfor %}
    {% if due %}
        {% call seawall.in_turn() %}
            {% do seawall.announce_gates(seawall.run_gates(due | rejectattr("is_curated") | list, "curated")) %}
            {% for subject in due %} {% do subject.update({"is_curated": true}) %} {% endfor %}
        {% endcall %}
    {% endif %}
{% endmacro %}


{% macro models_after_destination(subject) %}
    {% set can_block = subject.rules | selectattr("layer", "eq", "curated") | selectattr("mode", "eq", "block") | list %}
    {% set destination = seawall.find_destination(subject.destination).get("node") if can_block else none %}
    {% do return(set(seawall.models_after(seawall.readers().get(destination.unique_id, [])) if destination else [])) %}
{% endmacro %}


{# Runs the body of a call block in one thread at a time, as they share the verdict. If it fails, so does the model. #}
{% macro in_turn() %}
    {% set state, body, outcome = seawall.run_state(), caller, {} %}
    {% for _ in range(100000) %}
        {% if state.setdefault("turn", model.unique_id) == model.unique_id %} {% break %} {% endif %}
        {% do run_query(adapter.dispatch("short_wait", "seawall")()) %}
    {% endfor %}
    {% if state.get("turn") == model.unique_id %}
        {% call seawall.attempt() %} {% do outcome.update({"text": body()}) %} {% endcall %}
        {% do state.pop("turn") %}
    {% endif %}
    {% if not outcome %}
        {% do seawall.fail(model.name ~ " is held, because the blocking gates on what it reads could not be run or recorded. dbt.log has the error.") %}
    {% endif %}
    {% do seawall.resume_models_transaction() %}
{% endmacro %}


{# Jinja cannot sleep, and nor can every DuckDB. #}
{% macro duckdb__short_wait() %} select max(hash(range)) from range(5000000) {% endmacro %}

{% macro postgres__short_wait() %} select pg_sleep(0.2) {% endmacro %}

{% macro snowflake__short_wait() %} select system $wait(1) {% endmacro %}
