{# One query per database. Naming a database that the role cannot see is an error, so those are left out, and
   their sources show as not checked. #}
{% macro snowflake__catalog_queries(schemas, sources) %}
    {% if not schemas %} {% do return([]) %} {% endif %}
    {% set visible = seawall.fetch("show terse databases") | map(attribute="name") | list %}
    {% set wanted = {} %}
    {% for database, names in schemas.items() %}
        {% set matches = [] %}
        {% for name in visible if name == database or (database not in visible and name | lower == database | lower) %}
            {% do matches.append(name) %}
        {% endfor %}
        {% if matches | length == 1 %}
            {# Literal spellings, because Snowflake prunes on equality but not through a function. #}
            {% do wanted.setdefault(matches[0], []).extend(names | list + names | map("upper") | list + names | map("lower") | list) %}
        {% endif %}
    {% endfor %}

    {% set queries = [] %}
    {% for database, names in wanted.items() %}
        {% set catalog = seawall.quoted_name(database) ~ ".information_schema" %}
        {% set name_list = seawall.literal_list(names | unique(case_sensitive=true)) %}
        {% set query %}
            select
                table_catalog,
                table_schema,
                table_name,
                null,
                null,
                null,
                column_name,
                ordinal_position,
                data_type || coalesce(
                    case
                        when data_type = 'NUMBER'
                        then '(' || cast(numeric_precision as text) || ',' || cast(numeric_scale as text) || ')'
                        when data_type in ('TEXT', 'BINARY')
                        then '(' || cast(character_maximum_length as text) || ')'
                        when data_type like 'TIME%'
                        then '(' || cast(datetime_precision as text) || ')'
                    end,
                    ''
                ),
                is_nullable = 'YES'
            from {{ catalog }}.columns
            where table_schema in ({{ name_list }})
            union all
            select catalog_name, schema_name, null, null, null, null, null, null, null, null
            from {{ catalog }}.schemata
            where schema_name in ({{ name_list }})
        {% endset %}
        {% do queries.append(query) %}
    {% endfor %}
    {% do return(queries) %}
{% endmacro %}
