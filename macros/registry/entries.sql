{# A declared source's registry keys as a row of the sources log. A key or value that is wrong is left out and
   named in `problems`, which holds that one source to the strictest policy. #}
{% macro resolve_entry(source) %}
    {% set keys = seawall.rule_registry_keys() %}
    {% set row, problems = {"is_registered": source.written | length > 0}, seawall.misplaced_entry_problems(source) %}
    {% for key, value in source.written.items() %}
        {% if key not in keys %}
            {% do problems.append("unknown key '" ~ key ~ "'. Did you mean '" ~ seawall.nearest(key, keys) ~ "'?") %}
        {% elif value is not none %}
            {% set read = seawall.read_value(keys[key], value) %}
            {% if "problem" in read %} {% do problems.append(key ~ " " ~ read.problem) %}
            {% else %} {% do row.update({key: read.value}) %}
            {% endif %}
        {% endif %}
    {% endfor %}

    {% if source.file_hash %}
        {% set file = seawall.contract_files()[source.source_id] %}
        {% do problems.extend(seawall.merge_file_entry(row, file) + seawall.rival_contracts(row, file)) %}
    {% endif %}
    {% do row.update({"ignore_pattern": seawall.ignore_pattern(row.ignore_columns)}) if row.get("ignore_columns") %}
    {% for key in ["notify", "ignore_columns"] if key in row %}
        {% do row.update({key: tojson(row[key])}) %}
    {% endfor %}
    {% if problems %}
        {% set place = source.defined_in ~ ": source " ~ source.source_id ~ ": config.meta.seawall: " %}
        {% do row.update({"problems": place ~ problems | join("\n" ~ place)}) %}
    {% endif %}
    {% do return(row) %}
{% endmacro %}


{# An entry that dbt accepts but Seawall would never read leaves a source unprotected without a word. #}
{% macro misplaced_entry_problems(source) %}
    {% set problems = ["must be a mapping of keys, such as {slo_tier: 1, owner: billing}."] if source.is_no_mapping else [] %}
    {% for key in source.misplaced %}
        {% do problems.append("found seawall directly under config. Move it under config.meta." if key == "seawall" else "found '" ~ key ~ "'. Did you mean 'seawall'?") %}
    {% endfor %}
    {% do return(problems) %}
{% endmacro %}


{# dbt 2 replaces a source's entry with its table's, and shows Jinja only that. The log says which keys dbt-core gave the table.
   Failing that, an entry that most tables share is very likely the source's. Returns keys for the table's row. #}
{% macro hidden_entry_keys(source, entry, last_entry) %}
    {% set known = (last_entry.get("inherited_keys") or "").split(", ") | select | reject("in", source.written) | list %}
    {% set shared = seawall.shared_entry(graph.sources[source.unique_id].source_name) %}
    {% set likely = (shared if shared is not none else []) | reject("in", source.written) | reject("in", entry) | list %}
    {% set lost = known or likely or (["slo_tier"] if shared == {} and "slo_tier" not in entry and "slo_tier" not in source.written else []) %}
    {% set message = source.defined_in ~ ": source " ~ source.source_id ~ " lacks " ~ lost | join(", ") ~ ". On dbt 2 a table with an entry of its own gets"
        ~ " no key from its source's entry. Write each in the table's entry, blank if it should have none." %}
    {% set key = "problems" if known or "slo_tier" in likely else "notice" %}
    {% do return({"inherited_keys": known | join(", ") or none, key: [entry.get(key), message] | select | join("\n")} if lost else {}) %}
{% endmacro %}


{# The entry that most tables of a dbt source have, or {}. None if some table has no entry, as then the source has none. #}
{% macro shared_entry(source_name) %}
    {% set known, sharers = seawall.run_state().setdefault("shared_entries", {}), {} %}
    {% if source_name not in known %}
        {% set tables = graph.sources.values() | selectattr("source_name", "eq", source_name) | list %}
        {% for table in tables %}
            {% do sharers.setdefault(tojson(table.meta.get("seawall")), []).append(table.name) %}
        {% endfor %}
        {% do known.update({source_name: none if "null" in sharers else {}}) %}
        {% for text, names in sharers.items() if "null" not in sharers and text.startswith("{") and names | length * 2 > tables | length %}
            {% do known.update({source_name: fromjson(text)}) %}
        {% endfor %}
    {% endif %}
    {% do return(known[source_name]) %}
{% endmacro %}


{# One anchored regular expression for patterns in which * or % is any text and ? is one character. It also covers
   the fields of a column that it matches. #}
{% macro ignore_pattern(patterns) %}
    {% set alternatives = [] %}
    {% for pattern in patterns %}
        {% set escaped = modules.re.sub("([\\]\\[.^$+(){}|\\\\])", "\\\\\\1", pattern | lower) %}
        {% do alternatives.append(modules.re.sub("[*%]", ".*", escaped.replace("?", "."))) %}
    {% endfor %}
    {% do return("^(" ~ alternatives | join("|") ~ ")([.].*)?$") %}
{% endmacro %}
