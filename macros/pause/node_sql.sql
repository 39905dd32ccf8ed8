{# The SQL that a node certainly has, before it is compiled: its hooks, its code outside any Jinja condition or loop, and
   the queries that it runs while it compiles. #}
{% macro written_sql(node) %}
    {% set is_python = node.get("language") == "python" %}
    {% set texts = [seawall.sql_in_python(node["raw_code"]) if is_python else node.get("raw_code") or ""] %}
    {% do return(seawall.without_jinja((texts + seawall.hook_texts(node)) | join("\n;\n"))) %}
{% endmacro %}


{# The SQL that a node is about to run. #}
{% macro compiled_sql(node) %}
    {% set code = seawall.sql_in_python(node["raw_code"]) if node.get("language") == "python" else node.get("compiled_code") or "" %}
    {% do return(code ~ "\n;\n" ~ seawall.without_jinja(seawall.hook_texts(node) | join("\n;\n"))) %}
{% endmacro %}


{% macro hook_texts(node) %}
    {% set hooks = seawall.node_hooks(node, "pre") + seawall.node_hooks(node, "post") %}
    {% do return(hooks | map(attribute="sql") | list + [node["config"].get("sql_header") or ""]) %}
{% endmacro %}


{# A node's "pre" or "post" hooks, each as {sql, transaction}. dbt 2 has another key, and keeps them as they were written. #}
{% macro node_hooks(node, when) %}
    {% set settings, hooks = graph.get("nodes", {}).get(node["unique_id"], node)["config"], [] %}
    {% for hook in seawall.as_list(settings.get(when ~ "-hook") or settings.get(when ~ "_hook") or none) %}
        {% do hooks.append({"sql": hook, "transaction": true} if hook is string else {"sql": hook["sql"] or "", "transaction": hook.get("transaction") is not false}) %}
    {% endfor %}
    {% do return(hooks) %}
{% endmacro %}


{% macro without_jinja(code) %}
    {% set re, opener, closer = modules.re, "[{]%-?\\s*(?:if|for)\\b", "[{]%-?\\s*end(?:if|for)\\s*-?%[}]" %}
    {% set text = namespace(code=re.sub("(?s)[{]#.*?#[}]", " ", code)) %}
    {# Innermost first. What stands under `if execute` always runs. #}
    {% for _ in range(re.findall(closer, text.code) | length) %}
        {% set parts = re.split("(?s)(" ~ opener ~ "(?:(?!" ~ opener ~ ").)*?)" ~ closer, text.code, 1) %}
        {% if parts[1:] %}
            {% set under_execute = re.findall("(?s)^[{]%-?\\s*if\\s+execute\\s*-?%[}](.*?)(?:[{]%-?\\s*el(?:se|if)\\b|$)", parts[1]) %}
            {% set text.code = parts[0] ~ " " ~ under_execute | join ~ " " ~ parts[2] %}
        {% endif %}
    {% endfor %}
    {% set queries = re.findall("(?s)\\brun_query\\s*[(]\\s*(['\"])(.*?)\\1", text.code) | map("list") | map("last") | list %}
    {% set sql = re.sub("(?s)[{][{].*?[}][}]", "seawall_jinja", re.sub("(?s)[{]%.*?%[}]", " ", text.code)) %}
    {% do return(([sql] + queries) | join("\n;\n")) %}
{% endmacro %}


{# A Python model reads a table through a string: a query, or the argument of table(). #}
{% macro sql_in_python(code) %}
    {% set texts = [] %}
    {% for call, _, text in modules.re.findall("(?s)#[^\\n]*|(table[(]\\s*)?(\"\"\"|'''|\"|')(.*?)(?<!\\\\)\\2", code) %}
        {% do texts.append(("from " if call else "") ~ (text or "")) %}
    {% endfor %}
    {% do return(texts | join("\n;\n")) %}
{% endmacro %}
