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
    {% if row.get("ignore_columns") %}
        {% do row.update({"ignore_pattern": seawall.ignore_pattern(row.ignore_columns)}) %}
    {% endif %}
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
    {% set problems = [] %}
    {% if source.entries | reject("none") | reject("mapping") | list %}
        {% do problems.append("must be a mapping of keys, such as {slo_tier: 1, owner: billing}.") %}
    {% endif %}
    {% for key in source.other_keys | map("string") if modules.re.match("(?i)(see?a?[-_ ]?wa?l+|saewall|seawa+l+)s?$", key) %}
        {% if key != "seawall" %} {% do problems.append("found '" ~ key ~ "'. Did you mean 'seawall'?") %}
        {% elif source.other_keys.count(key) > (0 if source.entries[1] is none else 1) %}
            {% do problems.append("found seawall directly under config. Move it under config.meta.") %}
        {% endif %}
    {% endfor %}
    {% do return(problems) %}
{% endmacro %}


{# One anchored regular expression for patterns in which * or % is any text and ? is one character. It also covers
   the fields of a column that it matches. #}
{% macro ignore_pattern(patterns) %}
    {% set alternatives = [] %}
    {% for pattern in patterns %}
        {% set escaped = modules.re.sub("([][.^$+(){}|\\\\])", "\\\\\\1", pattern | lower) %}
        {% do alternatives.append(modules.re.sub("[*%]", ".*", escaped.replace("?", "."))) %}
    {% endfor %}
    {% do return("^(" ~ alternatives | join("|") ~ ")([.].*)?$") %}
{% endmacro %}
