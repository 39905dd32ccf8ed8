{# One part of a name, bare or in double quotes, as the warehouse stores it. #}
{% macro resolved_name(written) %}
    {% set is_quoted, dialect = written.startswith('"') and written.endswith('"'), adapter.type() %}
    {% set name = written[1:-1].replace('""', '"') if is_quoted else written %}
    {% if dialect == "postgres" %}
        {# Postgres folds only ASCII letters, and cuts a name to 63 bytes. #}
        {% do return((name.encode() if is_quoted else name.encode().lower())[:63].decode(errors="ignore")) %}
    {% endif %}
    {% do return(name | upper if dialect == "snowflake" and not is_quoted else name) %}
{% endmacro %}


{# A node's names as the warehouse stores them. `relation_name` shows which of them dbt puts in quotes. #}
{% macro stored_names(names, relation_name) %}
    {% set stored, rest = [], namespace(text=relation_name) %}
    {% for name in names %}
        {% set gets_quotes = rest.text.startswith('"') and not (name.startswith('"') and name.endswith('"')) %}
        {% do stored.append(seawall.resolved_name(seawall.quoted_name(name) if gets_quotes else name)) %}
        {% set rest.text = rest.text[name | length + (3 if gets_quotes else 1):] %}
    {% endfor %}
    {% do return(stored) %}
{% endmacro %}


{# A text that is the same for two places exactly if they are one relation. The names are stored ones. #}
{% macro relation_key(place) %}
    {% if place.get("external_location") %} {% do return(place.external_location) %} {% endif %}
    {% set key = place.database_name | lower ~ "\x1f" ~ place.schema_name ~ "\x1f" ~ place.table_name %}
    {% do return(key | lower if adapter.type() == "duckdb" else key) %}
{% endmacro %}


{% macro node_relation_key(node) %}
    {% set names = seawall.stored_names([node["database"], node["schema"], node["alias"]], node["relation_name"] or "") %}
    {% do return(seawall.relation_key({"database_name": names[0], "schema_name": names[1], "table_name": names[2]})) %}
{% endmacro %}


{# SQL: whether the catalog's name `found` is what `wanted` resolves to, given that they differ at most in letter case.
   Under QUOTED_IDENTIFIERS_IGNORE_CASE, Snowflake folds a quoted name too. #}
{% macro resolves_to(wanted, found) %}
    {% do return({"duckdb": "true", "snowflake": found ~ " in (" ~ wanted ~ ", upper(" ~ wanted ~ "))"}.get(adapter.type(), found ~ " = " ~ wanted)) %}
{% endmacro %}
