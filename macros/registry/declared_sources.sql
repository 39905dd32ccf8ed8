{# Every watched source as the project declares it, not yet validated. This runs on every check, for every
   source, so it calls no macro in the usual case. #}
{% macro declared_sources() %}
    {% set state = seawall.run_state() %}
    {% if "sources" in state %} {% do return(state.sources) %} {% endif %}
    {% if graph.sources | length > 20000 %}
        {% do seawall.fail("This project has " ~ graph.sources | length ~ " sources, and the limit is 20,000. Split the project.") %}
    {% endif %}

    {% set dialect = adapter.type() %}
    {% set sources, switched_off, files = {}, [], dict(seawall.contract_files()) %}
    {% set nodes = graph.sources.values() | sort(attribute="unique_id", case_sensitive=true) %}
    {# The project's own sources come first, so that a package's namesake is the one that gets a longer id. #}
    {% for node in nodes | selectattr("package_name", "eq", project_name) | list + nodes | rejectattr("package_name", "eq", project_name) | list %}
        {% set entries = [node["source_meta"].get("seawall"), node["meta"].get("seawall")] %}
        {% set written = {} %}
        {% for entry in entries if entry is mapping %}
            {# A key that is left blank cancels nothing. #}
            {% for key, value in entry.items() if value is not none or key not in written %}
                {% do written.update({key: value}) %}
            {% endfor %}
        {% endfor %}
        {% set source_id = node["source_name"] ~ "." ~ node["name"] %}
        {% if source_id in sources %} {% set source_id = node["package_name"] ~ "." ~ source_id %} {% endif %}
        {% set file = files.pop(source_id, none) %}
        {% set is_file = dialect == "duckdb" and not node["relation_name"].startswith('"') and "external_location" in node["meta"] | list + node["config"] | list %}
        {% set names = [node["database"], node["schema"], node["identifier"]] %}
        {% if dialect == "snowflake" or (dialect == "postgres" and (names | join).encode() | length > 63) or (not is_file and node["relation_name"].count('"') != 6) or '"' in names | join %}
            {% set names = seawall.stored_names(names, node["relation_name"]) %}
        {% endif %}
        {% set source = {
            "source_id": source_id,
            "unique_id": node["unique_id"],
            "database_name": names[0],
            "schema_name": names[1],
            "table_name": names[2],
            "external_location": node["relation_name"] if is_file else none,
            "defined_in": node["original_file_path"],
            "entries": entries,
            "written": written,
            "other_keys": node["meta"] | list + node["config"] | list,
            "columns": node["columns"] if "contract_version" in written else none,
            "file_hash": file and file["hash"],
        } %}
        {% set is_off = written.get("enabled", file and file["entry"].get("enabled")) | string | lower in ["false", "no", "off"] %}
        {% do switched_off.append(source) if is_off else sources.update({source_id: source}) %}
    {% endfor %}
    {% do state.update({"dbt_sources": sources.values() | list + switched_off}) %}

    {% set unbound = [] %}
    {% for source_id, file in files.items() if file["entry"].get("enabled", true) %}
        {% set source = seawall.relation_source(file) %}
        {% do sources.update({source_id: source}) if source else unbound.append(source_id) %}
    {% endfor %}
    {% do state.update({"sources": sources.values() | list, "unbound_files": unbound}) %}
    {% do return(state.sources) %}
{% endmacro %}


{# Every source in dbt's graph, watched or not. #}
{% macro dbt_sources() %}
    {% do seawall.declared_sources() %} {% do return(seawall.run_state().dbt_sources) %}
{% endmacro %}
