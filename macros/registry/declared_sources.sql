{# Every watched source as the project declares it, not yet validated. This runs on every check, for every
   source, so it calls no macro in the usual case. #}
{% macro declared_sources() %}
    {% set state = seawall.run_state() %}
    {% if "sources" in state %} {% do return(state.sources) %} {% endif %}
    {% if graph.sources | length > 20000 %}
        {% do seawall.fail("This project has " ~ graph.sources | length ~ " sources, and the limit is 20,000. Split the project.") %}
    {% endif %}

    {% set warehouse = seawall.warehouse() %}
    {% set as_written, misspelt = modules.re.compile(warehouse.stored_as_written), modules.re.compile("(?im)^(?:see?a?[-_ ]?wa?l+|saewall|seawa+l+)s?$") %}
    {% set sources, switched_off, files = {}, [], dict(seawall.contract_files()) %}
    {% set nodes = graph.sources.values() | sort(attribute="unique_id", case_sensitive=true) %}
    {# The project's own sources come first, so that a package's namesake is the one that gets a longer id. #}
    {% for node in nodes | selectattr("package_name", "eq", project_name) | list + nodes | rejectattr("package_name", "eq", project_name) | list %}
        {% set entries = [(node.get("source_meta") or {}).get("seawall"), node["meta"].get("seawall")] %}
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
        {% set other_keys = node["meta"] | list + node["config"] | list %}
        {% set location = adapter.dispatch("source_location", "seawall")(node) if "external_location" in other_keys else none %}
        {% set names = [node["database"], node["schema"], node["identifier"]] %}
        {% set names = names if location or as_written.search(node["relation_name"]) else seawall.stored_names(names, node["relation_name"]) %}
        {% set key = names[0] | lower ~ "\u001f" ~ names[1] ~ "\u001f" ~ names[2] %}
        {% set source = {
            "source_id": source_id,
            "unique_id": node["unique_id"],
            "key": location or (key | lower if warehouse.ignores_case else key),
            "database_name": names[0],
            "schema_name": names[1],
            "table_name": names[2],
            "external_location": location,
            "defined_in": node["original_file_path"],
            "written": seawall.json_safe(written) if (written.values() | reject("string") | reject("number") | reject("none") | list or written | reject("string") | list) else written,
            "misplaced": misspelt.findall(other_keys | join("\n")) | reject("eq", "seawall") | list + (["seawall"] if "seawall" in node["config"] else []),
            "is_no_mapping": entries | reject("none") | reject("mapping") | list | length > 0,
            "inherited_keys": (entries[0] | reject("in", entries[1]) | map("string") | sort | join(", ") or none) if entries[0] is mapping and entries[1] is mapping else none,
            "file_hash": file and file["hash"],
        } %}
        {% set columns = node["columns"] if "contract_version" in written else none %}
        {% do source.update({"hash": local_md5(tojson([source, columns and seawall.column_facts(columns)], sort_keys=true)), "columns": columns}) %}
        {% set enabled = written.get("enabled", file and file["entry"].get("enabled")) %}
        {% set is_off = enabled is not none and seawall.read_value("boolean", enabled).get("value") is false %}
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


{# All of dbt's columns that a contract is made from. #}
{% macro column_facts(columns) %}
    {% set facts = [columns | list, columns.values() | map(attribute="data_type") | select | list, columns.values() | map(attribute="description") | list] %}
    {% for column in columns.values() if column["constraints"] or column["meta"] or not column["data_type"] %}
        {% do facts.append([column["name"], (column["constraints"] or []) | map(attribute="type") | list, seawall.json_safe(column["meta"].get("seawall"))]) %}
    {% endfor %}
    {% do return(facts) %}
{% endmacro %}
