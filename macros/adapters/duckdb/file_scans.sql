{# DuckDB takes the columns of many files from the first few, and calls a blank column text. So each scan of files in
   `query` is replaced by the columns that its files agree on, and the query is described over those.

   Returns {columns, detail} or {error}; or none where DuckDB's own answer will do. The analyzer runs this
   macro too. #}
{% macro describe_over_files(query, table_name, is_recording) %}
    {% set rewritten, details, blanks = namespace(query=query), [], [] %}
    {% for scan in seawall.file_scans(query) %}
        {% set seen = seawall.read_files(scan, table_name, is_recording) %}
        {% if not seen or "error" in seen or query == "select * from " ~ scan.text %}
            {% do return(seen) %}
        {% endif %}
        {% set items = [] %}
        {% for name, data_type in seen.columns.items() %}
            {% do blanks.append(name) if data_type == seawall.blank_type() %}
            {% do items.append("cast(null as " ~ data_type.replace(seawall.blank_type(), "VARCHAR") ~ ") as " ~ seawall.quoted_name(name)) %}
        {% endfor %}
        {% set rewritten.query = rewritten.query.replace(scan.text, "(select " ~ items | join(", ") ~ ")") %}
        {% do details.append(seen.detail) if seen.detail %}
    {% endfor %}
    {% if rewritten.query == query %} {% do return(none) %} {% endif %}

    {% set seen = seawall.duckdb_describe(["(" ~ rewritten.query ~ ")"]).values() | first %}
    {% if "error" in seen %} {% do return({"error": details | join("; ")} if details else none) %} {% endif %}
    {% for name in blanks if seen.columns.get(name) == "VARCHAR" %}
        {% do seen.columns.update({name: seawall.blank_type()}) %}
    {% endfor %}
    {% do return(dict(seen, detail=details | join("; ") or none)) %}
{% endmacro %}


{# The places where a query reads files by literal paths. A scan of one file reads `before`, its path, `after`.
   A URL with parameters is left out, because they may hold a key. #}
{% macro file_scans(query) %}
    {% set re, scans = modules.re, {} %}
    {% set path, nested = "'(?:[^']|'')*'", namespace(text="(?:'[^']*'|[^()'])*") %}
    {% for depth in range(4) %}
        {% set nested.text = "(?:'[^']*'|[^()']|[(]" ~ nested.text ~ "[)])*" %}
    {% endfor %}
    {% set paths = path ~ "(?:\\s*,\\s*" ~ path ~ ")*" %}
    {% set listed = path ~ "|\\[\\s*" ~ paths ~ "[\\s,]*\\]|(?:main[.])?list_value[(]" ~ paths ~ "[)]" %}
    {% set call = "(?i)\\b((?:parquet_scan|read_(?:parquet|csv|json|ndjson)(?:_auto)?)\\s*[(]\\s*)(" ~ listed ~ ")(\\s*(?:," ~ nested.text ~ ")?[)])" %}
    {% for before, written, after in re.findall(call, query) %}
        {% set patterns = [] %}
        {% for text in re.findall(path, written) %}
            {% do patterns.append(text[1:-1].replace("''", "'")) %}
        {% endfor %}
        {% set text = before ~ written ~ after %}
        {% do scans.update({text: {
            "text": text, "before": before, "after": after, "patterns": patterns, "is_parquet": "parquet" in before | lower
        }}) %}
    {% endfor %}
    {% set bare = "(?i)\\b(?:from|join) ((['\"])([^'\"]*[.](parquet|[ct]sv|jsonl?|ndjson)(?:[.]gz|[.]zst)?)\\2)" %}
    {% for text, quote, pattern, extension in re.findall(bare, query) %}
        {% do scans.update({text: {
            "text": text, "before": "", "after": "", "patterns": [pattern], "is_parquet": extension | lower == "parquet"
        }}) %}
    {% endfor %}

    {% set wanted = [] %}
    {% for scan in scans.values() if not re.search("://.*[?]\\w+=", scan.text) %}
        {% set is_one_parquet_file = scan.is_parquet and re.match("[^*?\\[,]*[.]parquet$", scan.patterns | join(",")) %}
        {% do wanted.append(scan) if not is_one_parquet_file %}
    {% endfor %}
    {% do return(wanted) %}
{% endmacro %}
