{# What SQL does with these events' columns of the relation that it calls `seawall_changed`, whose own names are `aliases`:
   "names it", "passes it on" (it is `select *` and no more), "selects it" (through a star), a doubt, or none.
   This is no parser. It accepts a few forms that are known to be harmless, and doubts the rest. #}
{% macro column_use(sql, events, aliases) %}
    {% set re, names = modules.re, [] %}
    {# dbt 2 puts a `select *` around a model that reads an ephemeral one. #}
    {% set code = namespace(text=re.sub("--EPHEMERAL-SELECT-WRAPPER-(?:START\\s+select [*] from [(]|END\\s+[)])", " ", sql)) %}
    {% for event in events %}
        {% for column in [event.column_name, event.old_column_name] | select %}
            {# A field is read through its column. #}
            {% do names.append(re.escape(re.split("[.\\[]", column | lower)[0])) %}
            {# `total as total`, or a null in its place, only hands the column to the next CTE, as a star does. #}
            {% set name, is_gone = '"?' ~ names[-1] ~ '"?', event.change_type == "column_drop" or column == event.old_column_name %}
            {% set value = "cast[(]null as [\\w ]+[)]" ~ ("" if is_gone else "|" ~ name) %}
            {% set code.text = re.sub("(?i)(\\bselect|,)\\s+(?:" ~ value ~ ")\\s+as\\s+" ~ name ~ "(?=\\s*,|\\s+from\\b)", "\\1 1, *", code.text) %}
        {% endfor %}
    {% endfor %}
    {% set text, pieces = seawall.without_quotes(code.text) %}
    {# A star over a join may number a name that it repeats. #}
    {% if re.search("(?i)(?<!\\w)(?:" ~ names | join("|") ~ ")(?:_\\d+)?(?!\\w)", ([text] + pieces.values() | list) | join(" ") | replace('""', '"')) %}
        {% do return("names it") %}
    {% endif %}

    {% set words = [] %}
    {% for piece in re.split("(\u0001\\d+\u0001)", text) %}
        {% do words.append(" " ~ seawall.plain_word(pieces[piece]) ~ " " if piece in pieces else piece | lower) %}
    {% endfor %}
    {% set code.text = words | join %}
    {% for pattern, replacement in [
        ("[\\s;`]+", " "), (" ?[.] ?", "."), ("[\\[{]", "("), ("[\\]}]", ")"), ("\\bis (?:not )?distinct from\\b", "="), ("\\bcount ?[(] ?[*] ?[)]", "1"),
        ("\\b(select|distinct|all) ?[*]", "\\1 \u0004"),
        ("([\\w)\u0002]) ?[*](?! ?(?:from|exclude|except|replace|rename|i?like|glob|similar|not|as|into)\\b)(?= ?[\\w(+\u0002-])", "\\1 + "),
        ("\u0004", "*"),
    ] %}
        {% set code.text = re.sub(pattern, replacement, code.text) %}
    {% endfor %}
    {% if re.search("^ ?(?:with (\\w+) as ?[(] ?select [*] from seawall_changed ?[)] ?select [*] from \\1|select [*] from seawall_changed)(?: seawall_jinja)* ?$", code.text) %}
        {% do return("passes it on") %}
    {% endif %}
    {% if sql.count("seawall_changed") > code.text.count("seawall_changed") + re.findall("--[^\\n]*seawall_changed", sql) | length
        or re.search("\\b(?:recursive\\b|u&|(?:query\\w*|identifier) ?[(]|(?:from|join|table ?[(]) ?\u0002)", code.text) %}
        {% do return("has SQL that is recursive, or names a table in a string") %}
    {% endif %}
    {% if re.search("(?is)(?:;|^(?!\\s*(?:select|with|from|[(]))).*seawall_changed", text) %}
        {% do return("has a hook that reads the table") %}
    {% endif %}

    {# Each CTE is judged as its bracket closes, and leaves \u0003. In any other bracket, that or a star becomes \u0004. #}
    {% set carriers, stack, judged = ["seawall_changed"], [""], [] %}
    {% set cte_head = "([\\w$]+) ?((?:[(][^()]*[)])?) ?\\bas(?: not)?(?: materialized)? *$" %}
    {% for token in re.split("([()])", "(" ~ code.text ~ ")") %}
        {% if token == "(" %} {% do stack.append("") %}
        {% elif token != ")" %} {% do stack.append(stack.pop() ~ token) %}
        {% elif stack | length > 1 %}
            {% set body = stack.pop() %}
            {% set before, is_query = stack.pop(), re.search("^ ?(?:select|with)\\b", body) %}
            {% set cte = re.findall(cte_head, before) if before.rstrip().endswith("as") or before.rstrip().endswith("materialized") else [] %}
            {% if not stack or (cte and is_query) %}
                {% set use = seawall.query_use(body, carriers, aliases) %}
                {% if use and (not stack or use != "selects it") %} {% do return(use) %} {% endif %}
                {% if use and cte[0][1] %} {% do return("renames columns by their position") %} {% endif %}
                {% do carriers.append(re.escape(cte[0][0])) if use %}
                {% if use and re.search("\\b(?:from|join) " ~ carriers[-1] ~ "\\b", judged | join(" ")) %}
                    {% do return("may read a CTE before it defines it") %}
                {% endif %}
                {% do judged.append(body) %}
                {% do stack.append(re.sub(cte_head, "\u0003", before)) %}
            {% elif not is_query and re.search("\\b(?:from|join) (?:" ~ carriers | join("|") ~ ")\\b", body) %}
                {% do return("reads the table in brackets that are no plain query") %}
            {% else %}
                {% do stack.append(before ~ "(" ~ re.sub("[*\u0003]", "\u0004", body) ~ ")" ~ ("\u0003" if cte else "")) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {% do return(none if stack | length == 1 else "has brackets that do not match") %}
{% endmacro %}


{# The same for one query, given the patterns of the relations and CTEs that have the column. #}
{% macro query_use(query, carriers, aliases) %}
    {% set re, carrier = modules.re, "\\b(?:" ~ carriers | join("|") ~ ")\\b" %}
    {% if not re.search(carrier, query) %} {% do return(none) %} {% endif %}
    {% set item = "\\b(?:from|join) " ~ carrier ~ "((?: as [\\w$]+| (?!" ~ seawall.clause_words() ~ "\\b)[\\w$]+)?)" %}
    {% set rows = [] + carriers %}
    {% for alias in re.findall(item, query) | select | list + (aliases if "seawall_changed" in query else []) %}
        {% do rows.append(re.escape(seawall.plain_word(re.sub("^ (?:as )?", "", alias)))) %}
    {% endfor %}
    {% set row, rest = "\\b(?:" ~ rows | join("|") ~ ")\\b", re.sub(item, "from \u0005", query) %}
    {% for pattern, doubt in [
        ("\u0005 ?[(]|[#$]\\d", "takes columns by their position"),
        ("\u0005 ?\u0002|\\bas of\\b", "may give the table an alias that cannot be followed"),
        ("\\b(?:natural|(?:un)?pivot|match_recognize)\\b|\\bcolumns ?[(]", "takes columns without naming them"),
        ("(?:^|\u0003|\\b(?:union|intersect|except|all|distinct|by name)) ?from\\b", "has a FROM without a SELECT"),
        (row ~ "(?![.])|" ~ row ~ "[.](?:\\w+ ?[(]|\\w*to_json)", "may use whole rows"),
        ("\u0004", "has a star or a CTE in a subquery or a function"),
    ] %}
        {% if re.search(pattern, rest) %} {% do return(doubt) %} {% endif %}
    {% endfor %}
    {% if not re.search("(?<![.])[*]|" ~ row ~ "[.][*]", rest) %} {% do return(none) %} {% endif %}
    {% set is_odd = "*" in re.sub("(?:\\bselect|,) ?(?:[\\w$]+[.])?[*] ?(?=,|from\\b)", "", rest)
        or re.search("\\b(?:distinct|group by|union|intersect|except|minus)\\b|\\border by(?![^()]*[)])", rest) %}
    {% do return("sorts, compares or renames the columns of a star" if is_odd else "selects it") %}
{% endmacro %}


{% macro clause_words() %}
    {% do return("(?:select|from|where|join|left|right|inner|full|natural|pivot|unpivot|cross|on|using|group|order|having|limit|union|intersect|except|qualify|window)") %}
{% endmacro %}


{# A name that may have been quoted, as a word that is no keyword. #}
{% macro plain_word(name) %}
    {% set word = seawall.bare_word(name) %}
    {% do return(word ~ "_" if modules.re.search("^" ~ seawall.clause_words() ~ "$", word) else word) %}
{% endmacro %}
