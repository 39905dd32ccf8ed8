{# Every watched source as the project declares it, not yet validated. This runs on every check, for every
   source, so it calls no macro in the usual case. #}
{% macro declared_sources() %}
    {% set state = seawall.run_state() %}
    {% if "sources" in state %} {% do return(state.sources) %} {% endif %}
    {% if graph.sources | length > 20000 %}
        {% do seawall.fail("This project has " ~ graph.sources | length ~ " sources, and the limit is 20,000. Split the project.") %}
    {% endif %}

    {% set dialect = adapter.type() %}
    {% set sources, files = {}, dict(seawall.contract_files()) %}
    {% set nodes = graph.sources.values() | sort(attribute="unique_id", case_sensitive=true) %}
    {# The project's own sources come first, so that a package's namesake is the one that gets a longer id. #}
    {% for node in nodes | selectattr("package_name", "eq", project_name) | list + nodes | rejectattr("package_name", "eq", project_name) | list %}
        {% set entries = [node["source_meta"].get("seawall"), node["meta"].get("seawall")] %}
        {% set written = {} %}
        {% for entry in entries if entry is mapping %} {% do written.update(entry) %} {% endfor %}
        {% set source_id = node["source_name"] ~ "." ~ node["name"] %}
        {% if source_id in sources %} {% set source_id = node["package_name"] ~ "." ~ source_id %} {% endif %}
        {% set file = files.pop(source_id, none) %}
        {% if written.get("enabled", file and file["entry"].get("enabled")) | string | lower not in ["false", "no", "off"] %}
            {% set is_file = dialect == "duckdb" and not node["relation_name"].startswith('"') and "external_location" in node["meta"] | list + node["config"] | list %}
            {% set names = [node["database"], node["schema"], node["identifier"]] %}
            {% if dialect == "snowflake" or (dialect == "postgres" and node["relation_name"].count('"') != 6) %}
                {% set names = seawall.stored_names(names, node["relation_name"]) %}
            {% endif %}
            {% do sources.update({source_id: {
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
            }}) %}
        {% endif %}
    {% endfor %}
    {% set unbound = [] %}
    {% for source_id, file in files.items() if file["entry"].get("enabled", true) %}
        {% set source = seawall.relation_source(file) %}
        {% do sources.update({source_id: source}) if source else unbound.append(source_id) %}
    {% endfor %}
    {% do state.update({"sources": sources.values() | list, "unbound_files": unbound}) %}
    {% do return(state.sources) %}
{% endmacro %}


{# The names as the warehouse stores them: it folds the case of each that dbt writes without quotes. #}
{% macro stored_names(names, relation_name) %}
    {% set stored, rest = [], namespace(text=relation_name) %}
    {% for name in names %}
        {% set is_quoted = rest.text.startswith('"') %}
        {% set has_own_quotes = name.startswith('"') and name.endswith('"') %}
        {% if has_own_quotes %} {% do stored.append(name[1:-1].replace('""', '"')) %}
        {% elif is_quoted %} {% do stored.append(name) %}
        {% else %} {% do stored.append(name | upper if adapter.type() == "snowflake" else name | lower) %}
        {% endif %}
        {% set rest.text = rest.text[name | length + (3 if is_quoted and not has_own_quotes else 1):] %}
    {% endfor %}
    {% do return(stored) %}
{% endmacro %}
