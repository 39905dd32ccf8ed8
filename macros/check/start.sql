{# Notes in the log that a check began, so that one which never completes shows. Returns the SQL that reads the
   catalog, for the caller to run. Returns none if `max_poll_minutes` leaves nothing to check, or if the log cannot be
   kept, and then the state's `failure` says why. #}
{% macro start_check(max_poll_minutes=none) %}
    {% do seawall.require_supported_adapter() %}
    {% set state, now, sources = seawall.run_state(), seawall.now(), seawall.declared_sources() %}
    {% set place = seawall.log_place() %}
    {% do seawall.require_known_format(place.format) %}
    {% do state.update({"verdict": none, "now": now, "failure": place.get("problem") or (seawall.why_no_history() if not place.format else none)}) %}
    {% if state.failure %} {% do return(none) %} {% endif %}

    {% set registry, opened = seawall.declared_registry(sources), {} %}
    {% call seawall.attempt() %}
        {% do seawall.prepare_log(now) %}
        {% do opened.update({"head": seawall.log_head()}) %}
    {% endcall %}
    {% set unwritable = "the log in " ~ place.schema ~ " cannot be read or written; dbt.log has the warehouse's error" %}
    {% if not opened %} {% do state.update({"failure": unwritable}) %} {% do return(none) %} {% endif %}

    {% set head = opened.head %}
    {% do state.update({"labels": head.labels}) %}
    {# The log's poll intervals and undeclared sources hold only while its registry is the project's. #}
    {% set is_known = registry.registry_hash == head.registry_hash %}
    {% do seawall.bind_renamed_files() if is_known and state.unbound_files %}
    {% set limit, checked = max_poll_minutes if is_known else none, seawall.checked_sources(is_known and head.has_undeclared) %}
    {% set covered = seawall.sources_in_scope(checked, limit) %}
    {% if limit is not none and not covered %} {% do return(none) %} {% endif %}
    {% set check = {
        "check_id": invocation_id,
        "check_number": head.check_number + 1,
        "checked_at": now | string,
        "project_name": project_name,
        "target_name": target.name,
        "target_schema": target.schema,
        "is_build": flags.WHICH != "run-operation",
        "max_poll_minutes": limit if covered | length < checked | length else none,
    } %}
    {% do state.update({"check": check, "head": head, "registry": registry, "covered": covered, "failure": unwritable}) %}
    {% call seawall.attempt() %}
        {% do seawall.append_rows("checks", [dict(check, stage="started")]) %}
        {% do seawall.commit_statement() %}
        {% do state.update({"failure": "reading the catalog failed; dbt shows the error under Seawall's first hook"}) %}
    {% endcall %}
    {% if state.failure == unwritable %} {% do state.pop("check") %} {% do return(none) %} {% endif %}

    {% set statements = [seawall.create_scratch_sql("catalog", seawall.catalog_columns())] + seawall.read_catalog_sql(covered) %}
    {% do return(statements | join(";\n")) %}
{% endmacro %}


{# Where the public models are, and a hash that changes with anything that the project declares. #}
{% macro declared_registry(sources) %}
    {% set relations, suffix = {}, seawall.view_name("") %}
    {% for node in graph.nodes.values() | selectattr("package_name", "eq", "seawall") if node.path.startswith("marts") and node.resource_type == "model" %}
        {% do relations.update({node.name: node.relation_name and modules.re.sub('("?)$', suffix ~ "\\1", node.relation_name, 1)}) %}
    {% endfor %}
    {% set registry = {"model_relations": tojson(relations, sort_keys=true)} %}
    {% do registry.update({"registry_hash": local_md5(sources | string ~ registry.model_relations ~ project_name ~ target.name ~ target.schema)}) %}
    {% do return(registry) %}
{% endmacro %}


{# The highest check number and revision, and as of that revision: the hash of the registry, the labels, and whether any
   source is undeclared. One statement, so that they agree. #}
{% macro log_head() %}
    {% set checks = seawall.log_relation("checks") %}
    {% set query %}
        select highest.*, checks.registry_hash, labels.*, undeclared.*
        from (select max(check_number) as check_number, max(revision) as revision from {{ checks }}) as highest
        left join {{ checks }} as checks on highest.revision = checks.revision
        left join ({{ seawall.latest_labels() }}) as labels on true
        cross join
            (
                select count(*) as undeclared_count
                from ({{ seawall.by_recency(seawall.log_relation("sources")) }}) as entries
                where recency = 1 and is_undeclared
            ) as undeclared
    {% endset %}
    {% set rows, labels = seawall.fetch(query), {} %}
    {% for row in rows if row.label %} {% do labels.update({row.source_id: row.label}) %} {% endfor %}
    {% do return({
        "check_number": (rows[0].check_number or 0) | int,
        "revision": (rows[0].revision or 0) | int,
        "registry_hash": rows[0].registry_hash,
        "labels": labels,
        "has_undeclared": rows[0].undeclared_count > 0,
    }) %}
{% endmacro %}
