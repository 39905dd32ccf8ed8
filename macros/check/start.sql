{# Notes in the log that a check began, so that one which never completes shows. Returns the SQL that reads the
   catalog, for the caller to run. #}
{% macro start_check() %}
    {% do seawall.require_supported_adapter() %}
    {% set state = seawall.run_state() %}
    {% set now = seawall.now() %}
    {% set sources = seawall.declared_sources() %}
    {% do state.update({"verdict": none, "failure": "reading the catalog failed; dbt shows the error under Seawall's first hook"}) %}

    {% do seawall.prepare_log(now) %}
    {% set head = seawall.log_head() %}
    {% set check = {
        "check_id": invocation_id,
        "check_number": head.check_number + 1,
        "checked_at": now | string,
        "project_name": project_name,
        "target_name": target.name,
        "target_schema": target.schema,
    } %}
    {% do seawall.append_rows("checks", [dict(check, stage="started")]) %}
    {% do seawall.commit_statement() %}
    {% do state.update({"check": check, "head": head, "now": now}) %}

    {% set statements = [seawall.create_scratch_sql("catalog", seawall.catalog_columns())] + seawall.read_catalog_sql(sources) %}
    {% do return(statements | join(";\n")) %}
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
