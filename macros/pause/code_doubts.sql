{# Why the compiled SQL of a model that reads the changed table may not tell all, or none. A macro that looks at the table
   stops naming a column that has gone, and no macro's body can be read from here, so each must be known. #}
{% macro doubt_about_code(parts, sql, events, is_pass_through) %}
    {% set re, node = modules.re, parts[0] %}
    {% if node.get("language") == "python" or not node.get("compiled_code") or node["config"].get("incremental_predicates")
        or node["config"]["materialized"] not in ["table", "view", "incremental", "materialized_view", "dynamic_table"] %}
        {% do return("is built by more than its SQL") %}
    {% endif %}
    {% set hooks = seawall.hook_texts(node) | join("\n") %}
    {% if re.search("\\b(?:ref|source|var)\\s*[(]", hooks) %}
        {% do return("has a hook that may read the table") %}
    {% endif %}

    {% set written = (parts | map(attribute="raw_code") | list + [hooks]) | join("\n") %}
    {% set string = "'(?:[^'\\\\]|\\\\.)*'|\"(?:[^\"\\\\]|\\\\.)*\"" %}
    {% set inside = "(?:" ~ string ~ "|[^'\"])*?" %}
    {% set jinja = re.findall("(?s)[{]#.*?#[}]|[{][{]" ~ inside ~ "[}][}]|[{]%" ~ inside ~ "%[}]", written) | join(" ") %}
    {% set jinja = re.sub("(?s)[{]#.*?#[}]|[|]\\s*\\w+|\\b(?:if|elif|else|in|not|and|or)\\b|" ~ string, ",", jinja) %}
    {# Fivetran's staging models put a null in place of a missing column: after a line break its own name, else an alias. #}
    {% set filling = "fivetran_utils[.]fill_staging_columns[(]\\s*source_columns\\s*=\\s*adapter[.]get_columns_in_relation[(]ref[(],[)][)],\\s*staging_columns\\s*=\\s*(?:\\w+[.])?get_\\w+_columns[(][)]" %}
    {% if re.search(filling, jinja) and re.search("cast[(]null as [^\\n]*[)] as \\S", sql) and events | selectattr("change_type", "in", ["column_drop", "column_rename"]) | list %}
        {% do return("fills a missing column with nulls under another name") %}
    {% endif %}
    {% set calls = [] %} {% do calls.extend(re.findall("([\\w.]+|[\\])])\\s*[(]", re.sub(filling, "", jinja))) %}
    {# dbt also knows of the macros that a var calls, and of one that overrides ref() or source(). #}
    {% for unique_id in seawall.flattened(parts | map(attribute="depends_on.macros")) if unique_id.split(".")[1] not in ["dbt", "seawall"] %}
        {% do calls.append(unique_id[6:]) if unique_id.split(".")[-1] not in jinja or unique_id.split(".")[-1] in ["ref", "source"] %}
    {% endfor %}
    {# dbt 2 knows of neither. #}
    {% for name in ["ref", "source"] if not seawall.is_dbt_core() and not seawall.undefined_calls("{" ~ "{ " ~ project_name ~ "." ~ name ~ "(") %}
        {% do calls.append(project_name ~ "." ~ name) %}
    {% endfor %}
    {% set known = ("var|" if seawall.is_dbt_core() else "") ~ "ref|source|config|env_var|is_incremental|range|seawall[.]gate|adapter[.]quote|[\\w.]*[.](?:append|items|keys|values|get|lower|upper)"
        ~ "|dbt[.](?:type_\\w+|date(?:add|diff|_trunc)|current_timestamp|(?:safe_)?cast|concat|hash|split_part|listagg|any_value|bool_or|last_day)"
        ~ "|dbt_utils[.](?:generate_surrogate_key|safe_\\w+|group_by)"
        ~ "|fivetran_utils[.](?:source_relation|fill_pass_through_columns|pivot_json_extract|json_parse|enabled_vars)|\\w+[.]apply_source_relation"
        ~ ("|\\w+[.]\\w*union_(?:data|connections)" if is_pass_through else "") %}
    {% for call in calls if not re.search("^(?:" ~ known ~ ")$", call) and call not in seawall.as_list(var("seawall_plain_macros", [])) %}
        {% do return("calls " ~ call ~ "(), which may look at the table") %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}
