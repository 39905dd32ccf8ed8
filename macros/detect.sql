{# Checks every watched source now. For `dbt run-operation`, and for the last on-run-start hook of a project that
   sets seawall_auto_detect to false. Under run-operation, `max_poll_minutes` leaves out the sources with a longer
   poll interval. A run that builds always checks them all, because the gate rests on its check. #}
{% macro detect(max_poll_minutes=none) %}
    {% if execute and seawall.is_active() %}
        {% set limit = seawall.read_poll_limit(max_poll_minutes) %}
        {% set read_catalog = seawall.start_check(limit if flags.WHICH == "run-operation" else none) %}
        {% if read_catalog %} {% do run_query(read_catalog) %} {% do seawall.finish_check() %}
        {% elif seawall.run_state().failure %} {% do seawall.announce_failure() %}
        {% else %}
            {% do seawall.say("no source has a poll interval of at most " ~ max_poll_minutes ~ " minutes, so nothing was checked.") %}
        {% endif %}
    {% elif execute and flags.WHICH == "run-operation" %}
        {% do seawall.say("target '" ~ target.name ~ "' is not in seawall_targets, so nothing was checked.") %}
    {% endif %}
    {% do return("") %}
{% endmacro %}


{% macro hook_read_catalog() %}
    {% if not execute %} {% do return("") %} {% endif %}
    {% if project_name == "seawall" and flags.WHICH == "test" %}
        {% do seawall.create_unit_test_inputs() %}
    {% endif %}
    {% do seawall.put_gate_first() if seawall.is_active() %}
    {% if not seawall.is_active() %}
        {% if flags.EMPTY and seawall.is_recording_target() %} {% do seawall.say("skipped under --empty.") %}
        {% elif flags.WHICH in ["build", "run", "snapshot"] and var("seawall_targets", []) %}
            {% do seawall.say("off in target '" ~ target.name ~ "', which is not in seawall_targets.") %}
        {% endif %}
    {% elif not seawall.is_auto_detecting() %}
        {% do seawall.run_state().update({
            "failure": "seawall_auto_detect is false, and no on-run-start hook called {{ seawall.detect() }}, or one before it failed"
        }) %}
    {% else %}
        {% set read_catalog = seawall.start_check() %}
        {% if read_catalog %} {% do return(read_catalog) %}
        {% endif %}
        {% do seawall.announce_failure() %}
    {% endif %}
    {% do return("") %}
{% endmacro %}


{% macro hook_record_check() %}
    {% if execute and "check" in seawall.run_state() %} {% do seawall.finish_check() %} {% endif %}
    {% if execute %} {% do seawall.prepare_shields() %} {% endif %}
    {% do return("") %}
{% endmacro %}


{% macro hook_end_run() %}
    {% do seawall.restore_hooks() if execute and "borrowed_hooks" in seawall.run_state() %}
    {% do seawall.restore_held_views() if execute and adapter.type() == "postgres" and "stored_objects" in seawall.run_state() %}
    {% if execute and seawall.run_state().get("gate_subjects") %}
        {% do seawall.announce_gates(seawall.check_quality("curated")) %}
    {% endif %}
    {% do return("") %}
{% endmacro %}
