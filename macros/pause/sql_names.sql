{# What a piece of SQL reads, leaving out its comments, its strings and its own CTEs:
   tables  each as the list of its name's parts, as they were written
   calls   the same, for the functions that it calls
   files   the paths that it selects from #}
{% macro names_in_sql(sql) %}
    {% set re = modules.re %}
    {% set text, pieces = seawall.without_quotes(sql) %}
    {% set part, string = "(?:[^\\W\\d][\\w$]*|\x01\\d+\x01)", "\x02\\d+\x02" %}
    {% set name = part ~ "(?:\\s*[.]{1,2}\\s*" ~ part ~ ")*" %}
    {% set calls = re.findall("(" ~ name ~ ")\\s*[(]", text) %}
    {% set ctes = re.findall("(?i)(" ~ part ~ ")\\s*(?:[(][^()]*[)]\\s*)?\\bas\\s*(?:(?:not\\s+)?materialized\\s*)?[(]", text) %}
    {% set files = re.findall(string, re.findall("(?i)\\b(?:read_\\w+|\\w+_scan)\\s*[(]\\s*(\\[[^\\]]*\\]|" ~ string ~ ")", text) | join) %}

    {% set scan = namespace(text=text, parts=[], own_names=[]) %}
    {% for pattern, replacement in [
        ("\\b(?:identifier|table|query_table)\\s*[(]\\s*(" ~ string ~ ")\\s*[)]", "\\1"),
        ("\\bis\\s+(?:not\\s+)?distinct\\s+from\\b", "="),
        ("\\b(extract|trim|substring|overlay)\\s*[(]([^()]*?)\\bfrom\\b", "\\1(\\2"),
        ("\\b(from|join)((?:\\s*[(])+)", "\\1\\2 from "),
    ] %}
        {% set scan.text = re.sub("(?i)" ~ pattern, replacement, scan.text) %}
    {% endfor %}
    {# Takes out the innermost brackets until none is left, so that a comma belongs to the clause that it stands in. #}
    {% for _ in range(200) %}
        {% set innermost = re.findall("[(]([^()]*)[)]", scan.text) %}
        {% if not innermost %} {% break %} {% endif %}
        {% do scan.parts.extend(innermost) %}
        {# In `orders as (select * from orders)`, the second is a table. #}
        {% do scan.own_names.extend(re.findall("(?i)\\b(\\w+)\\s+as\\s*[(][^()]*\\b(?:from|join)\\s+\\1(?![\\w.])[^()]*[)]", scan.text)) %}
        {% set scan.text = re.sub("[(][^()]*[)]", " ? ", scan.text) %}
    {% endfor %}

    {% set openers = "from|join|using|table|pivot|unpivot" %}
    {% set closers = "select|with|values|where|group|having|qualify|window|order|limit|union|intersect|except|minus|set|returning" %}
    {# A join in brackets has no FROM of its own. #}
    {% set flat = re.sub("(?i);(?![^;]*\\bfrom\\b)(?=[^;]*\\bjoin\\b)", ";from ", ([""] + scan.parts + [scan.text, ""]) | join(";")) %}
    {% set clauses = re.findall("(?is)(?<![\\w$.])(?:" ~ openers ~ ")\\b(.*?)(?=;|(?<![\\w$.])(?:" ~ openers ~ "|" ~ closers ~ ")(?![\\w$.]))", flat) %}
    {% set items = re.findall("(?i),\\s*(?:only\\s+|lateral\\s+)?(" ~ name ~ "|" ~ string ~ ")", "," ~ clauses | join(",")) %}

    {% set shadowed = [] %}
    {% for cte in ctes if cte not in scan.own_names or re.search("(?i)\\bwith\\s+recursive\\b", text) %}
        {% do shadowed.append(pieces.get(cte, cte) | trim('"') | lower) %}
    {% endfor %}
    {% set found = {"tables": [], "calls": [], "files": []} %}
    {% for kind, written in {"tables": items + files, "calls": calls}.items() %}
        {% for item in written | unique(case_sensitive=true) %}
            {% if item.startswith("\x02") %}
                {% do found.files.append(pieces[item]) %}
                {% do found.tables.append(re.findall('"(?:[^"]|"")+"|[^."]+', pieces[item])) %}
            {% else %}
                {% set parts = [] %}
                {# Snowflake reads `db..orders` as `db.public.orders`. #}
                {% for written_part in re.findall(part, item.replace("..", ".public.")) %}
                    {% do parts.append(pieces.get(written_part, written_part)) %}
                {% endfor %}
                {% do found[kind].append(parts) if parts[1:] or parts[0] | trim('"') | lower not in shadowed %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% do return(found) %}
{% endmacro %}


{# The SQL without its comments, and with a numbered mark for each quoted name (\x01) and string (\x02); and {mark: the
   name with its quotes, or the string's text}. #}
{% macro without_quotes(sql) %}
    {% set escaped = "'(?:[^'\\\\]|\\\\.|'')*'" %}
    {% set own = "//[^\\n]*|" ~ escaped if adapter.type() == "snowflake" else "\\b[eE]" ~ escaped ~ "|'(?:[^']|'')*'" %}
    {# The body of a DO block is code. #}
    {% set code = modules.re.sub("(?is)\\bdo\\s+([$]\\w*[$])(.*?)\\1", " \\2 ", sql) %}
    {% set texts, pieces = [], {} %}
    {% for piece in modules.re.split("(?s)(--[^\\n]*|/[*].*?[*]/|(?<![\\w$])[$]\\w*[$].*?[$]\\w*[$]|\"(?:[^\"]|\"\")*\"|" ~ own ~ ")", code) %}
        {% if loop.index is odd %} {% do texts.append(piece) %}
        {% elif piece[0] in "-/$" %} {% do texts.append(" ") %}
        {% else %}
            {% set edge = "\x01" if piece[0] == '"' else "\x02" %}
            {% do texts.append(edge ~ loop.index ~ edge) %}
            {% do pieces.update({texts[-1]: piece if piece[0] == '"' else piece.lstrip("eE")[1:-1].replace("''", "'")}) %}
        {% endif %}
    {% endfor %}
    {% do return((texts | join, pieces)) %}
{% endmacro %}


{# The SQL that a node certainly has, before it is compiled: its hooks, and its code outside any Jinja condition. #}
{% macro written_sql(node) %}
    {% set texts = [node.get("raw_code") or ""] if node.get("language") != "python" else [seawall.sql_in_python(node["raw_code"])] %}
    {% do return(seawall.without_jinja((texts + seawall.hook_texts(node)) | join("\n;\n"))) %}
{% endmacro %}


{# The SQL that a node is about to run. #}
{% macro compiled_sql(node) %}
    {% set code = seawall.sql_in_python(node["raw_code"]) if node.get("language") == "python" else node.get("compiled_code") or "" %}
    {% do return(code ~ "\n;\n" ~ seawall.without_jinja(seawall.hook_texts(node) | join("\n;\n"))) %}
{% endmacro %}


{% macro hook_texts(node) %}
    {% set settings = node["config"] %}
    {% do return((settings.get("pre-hook", []) + settings.get("post-hook", [])) | map(attribute="sql") | list + [settings.get("sql_header") or ""]) %}
{% endmacro %}


{% macro without_jinja(code) %}
    {% set unconditional = modules.re.sub("(?s)[{]#.*?#[}]|[{]%-?\\s*if\\b.*?[{]%-?\\s*endif\\s*-?%[}]|[{]%.*?%[}]", " ", code) %}
    {% do return(modules.re.sub("(?s)[{][{].*?[}][}]", "seawall_jinja", unconditional)) %}
{% endmacro %}


{# A Python model reads a table through a string: a query, or the argument of table(). #}
{% macro sql_in_python(code) %}
    {% set texts = [] %}
    {% for call, _, text in modules.re.findall("(?s)#[^\\n]*|(table[(]\\s*)?(\"\"\"|'''|\"|')(.*?)(?<!\\\\)\\2", code) %}
        {% do texts.append(("from " if call else "") ~ text) %}
    {% endfor %}
    {% do return(texts | join("\n;\n")) %}
{% endmacro %}
