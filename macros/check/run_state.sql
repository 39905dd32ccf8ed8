{# What the check tells the pause hook. `graph` is the one object that every node of an invocation shares, so the pause
   hook needs no query and can never see an earlier run's holds. #}
{% macro run_state() %}
    {% if graph.get("seawall", {}).get("invocation_id") != invocation_id %}
        {% do graph.update({"seawall": {"invocation_id": invocation_id}}) %}
    {% endif %}
    {% do return(graph.seawall) %}
{% endmacro %}


{% macro is_recording_target() %}
    {% set targets = var("seawall_targets", none) %}
    {% if targets is none %} {% do return(true) %} {% endif %}
    {% set names = modules.re.findall("[^\\]\\[,'\"\\s]+", targets) if targets is string else targets %}
    {% if names is not iterable %}
        {% do seawall.fail("The var seawall_targets is " ~ targets ~ ". Write a list of target names, such as [prod].") %}
    {% endif %}
    {% set names = names | map("string") | list %}
    {% do return(target.name in names or (target.name == "default" and names | length > 0 and seawall.is_cloud_production())) %}
{% endmacro %}


{# A job in dbt Cloud keeps the target name `default` unless someone sets it. A CI job may run in the production environment. #}
{% macro is_cloud_production() %}
    {% set kind = env_var("DBT_CLOUD_INVOCATION_CONTEXT", "") or env_var("DBT_CLOUD_ENVIRONMENT_TYPE", "") %}
    {% do return(kind | lower in ["prod", "production"] and not env_var("DBT_CLOUD_PR_ID", "")) %}
{% endmacro %}


{# Whether this invocation checks and pauses. Hooks also run under commands that build nothing. #}
{% macro is_active() %}
    {% set state = seawall.run_state() %}
    {% if "is_active" not in state %}
        {% set builds = flags.WHICH in ["build", "run", "snapshot", "run-operation"] and not flags.EMPTY %}
        {% do state.update({"is_active": builds and seawall.is_recording_target()}) %}
    {% endif %}
    {% do return(state.is_active) %}
{% endmacro %}


{% macro is_auto_detecting() %}
    {% do return(var("seawall_auto_detect", true) | string | lower != "false") %}
{% endmacro %}


{% macro is_dbt_core() %} {% do return(dbt_version.startswith("1.")) %} {% endmacro %}
