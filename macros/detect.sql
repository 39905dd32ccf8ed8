{# Checks every watched source now. For `dbt run-operation`, and for the last on-run-start hook of a project that
   sets seawall_auto_detect to false. #}
{% macro detect() %}
    {% if execute and seawall.is_active() %}
        {% do run_query(seawall.start_check()) %} {% do seawall.finish_check() %}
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
    {% if not seawall.is_active() %}
        {% if flags.EMPTY and seawall.is_recording_target() %}
            {% do seawall.say("skipped under --empty.") %}
        {% elif flags.WHICH in ["build", "run", "snapshot"] and var("seawall_targets", []) %}
            {% do seawall.say("off in target '" ~ target.name ~ "', which is not in seawall_targets.") %}
        {% endif %}
    {% elif var("seawall_auto_detect", true) | string | lower == "false" %}
        {% do seawall.run_state().update({
            "failure": "seawall_auto_detect is false, and no on-run-start hook called {{ seawall.detect() }}, or one before it failed"
        }) %}
    {% else %} {% do return(seawall.start_check()) %}
    {% endif %}
    {% do return("") %}
{% endmacro %}


{% macro hook_record_check() %}
    {% if execute and "check" in seawall.run_state() %} {% do seawall.finish_check() %} {% endif %}
    {% do return("") %}
{% endmacro %}
