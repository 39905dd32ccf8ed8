{# Compares the catalog that start_check() read with the log, records what changed, and tells the gate. #}
{% macro finish_check() %}
    {% set state = seawall.run_state() %}
    {% set relations = {} %}
    {% for node in graph.nodes.values() | selectattr("package_name", "eq", "seawall") if node.path.startswith("marts") and node.resource_type == "model" %}
        {% do relations.update({node.name: node.relation_name}) %}
    {% endfor %}
    {% set registry = {"model_relations": tojson(relations, sort_keys=true)} %}
    {% do registry.update({"registry_hash": local_md5(state.sources | string ~ registry.model_relations ~ project_name ~ target.name ~ target.schema)}) %}

    {% if registry.registry_hash == state.head.registry_hash and not seawall.has_table_changes() %}
        {% set verdict = seawall.read_verdict() %}
        {% do seawall.append_rows("checks", [dict(state.check, stage="completed")]) %}
        {% if adapter.type() == "postgres" %} {% do seawall.commit_transaction() %} {% endif %}
    {% else %} {% set verdict = seawall.record_revision(registry) %}
    {% endif %}
    {% do state.update({"verdict": verdict}) %}
    {% do seawall.announce(verdict) %}
{% endmacro %}


{% macro table_changes_sql() %}
    {% set log = seawall.log_relations() %}
    with
        watched as (
            select * from ({{ seawall.by_recency(log.sources) }}) as entries where recency = 1 and is_watched
        ),
        observed_tables as ({{ seawall.observed_tables("watched", seawall.scratch_relation("catalog")) }}),
        table_changes as ({{ seawall.new_table_versions("observed_tables", log.tables, log.checks) }})
    select *
    from table_changes
{% endmacro %}


{% macro has_table_changes() %}
    {# The planner's settings last only as long as a transaction. #}
    {% if adapter.type() == "postgres" %} {% do seawall.begin_transaction() %} {% endif %}
    {% do seawall.tune_planner() %}
    {% do return(seawall.fetch("select count(*) as changes from (" ~ seawall.table_changes_sql() ~ ") as changes")[0].changes > 0) %}
{% endmacro %}
