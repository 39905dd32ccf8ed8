{# Notes in the log that a check began, so that one which never completes shows. Returns the SQL that reads the
   catalog, for the caller to run, or none if `max_poll_minutes` leaves nothing to check. #}
{% macro start_check(max_poll_minutes=none) %}
    {% do seawall.require_supported_adapter() %}
    {% set state = seawall.run_state() %}
    {% set now = seawall.now() %}
    {% set sources = seawall.declared_sources() %}
    {% do state.update({"verdict": none, "failure": "reading the catalog failed; dbt shows the error under Seawall's first hook"}) %}

    {% do seawall.prepare_log(now) %}
    {% set head = seawall.log_head() %}
    {% set registry = seawall.declared_registry(sources) %}
    {# The log's poll intervals hold only while its registry is the project's. #}
    {% set limit = max_poll_minutes if registry.registry_hash == head.registry_hash else none %}
    {% set covered = seawall.sources_in_scope(sources, limit) %}
    {% if limit is not none and not covered %} {% do return(none) %} {% endif %}
    {% set check = {
        "check_id": invocation_id,
        "check_number": head.check_number + 1,
        "checked_at": now | string,
        "project_name": project_name,
        "target_name": target.name,
        "target_schema": target.schema,
        "is_build": flags.WHICH != "run-operation",
        "max_poll_minutes": limit if covered | length < sources | length else none,
    } %}
    {% do state.update({"check": check, "head": head, "now": now, "registry": registry, "covered": covered}) %}
    {% do seawall.append_rows("checks", [dict(check, stage="started")]) %}
    {% do seawall.commit_statement() %}

    {% set statements = [seawall.create_scratch_sql("catalog", seawall.catalog_columns())] + seawall.read_catalog_sql(covered) %}
    {% do return(statements | join(";\n")) %}
{% endmacro %}


{# Where the public models are, and a hash that changes with anything that the project declares. #}
{% macro declared_registry(sources) %}
    {% set relations = {} %}
    {% for node in graph.nodes.values() | selectattr("package_name", "eq", "seawall") if node.path.startswith("marts") and node.resource_type == "model" %}
        {% do relations.update({node.name: node.relation_name}) %}
    {% endfor %}
    {% set registry = {"model_relations": tojson(relations, sort_keys=true)} %}
    {% do registry.update({"registry_hash": local_md5(sources | string ~ registry.model_relations ~ project_name ~ target.name ~ target.schema)}) %}
    {% do return(registry) %}
{% endmacro %}


{# The highest check number and revision, and the hash of the registry at that revision. #}
{% macro log_head() %}
    {% set checks = seawall.log_relation("checks") %}
    {% set query %}
        select highest.check_number, highest.revision, checks.registry_hash
        from (select max(check_number) as check_number, max(revision) as revision from {{ checks }}) as highest
        left join {{ checks }} as checks on highest.revision = checks.revision
    {% endset %}
    {% set head = seawall.fetch(query)[0] %}
    {% do return(dict(head, check_number=(head.check_number or 0) | int, revision=(head.revision or 0) | int)) %}
{% endmacro %}
