{# One query per database. Naming a database that the role cannot see is an error, so those are left out, and
   their sources show as not checked. #}
{% macro snowflake__catalog_queries(schemas, sources) %}
    {% if not schemas %} {% do return([]) %} {% endif %}
    {# Not SHOW DATABASES, which also lists every database that a role with MANAGE GRANTS cannot read. #}
    {% set databases = seawall.log_schema().include(schema=false) ~ ".information_schema.databases" %}
    {% set visible = seawall.fetch("select database_name from " ~ databases) | map(attribute="database_name") | list %}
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
        {# About 500 schemas at a time, which keeps the longest names within the 1 MB that Snowflake can retry. #}
        {% for batch in names | unique(case_sensitive=true) | batch(1000) %}
            {% do queries.append(seawall.snowflake_columns(database, batch)) %}
        {% endfor %}
    {% endfor %}
    {% do return(queries) %}
{% endmacro %}


{% macro snowflake_columns(database, schema_names) %}
    {% set catalog = seawall.quoted_name(database) ~ ".information_schema" %}
    {% set name_list = seawall.literal_list(schema_names) %}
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
{% endmacro %}


{# {name as given: the database that it names}, for those that the role can list. Not SHOW DATABASES, which also lists
   every database that a role with MANAGE GRANTS cannot read. #}
{% macro snowflake_databases(names) %}
    {% set databases = seawall.log_schema().include(schema=false) ~ ".information_schema.databases" %}
    {% set visible = (seawall.try_fetch("select database_name from " ~ databases) or []) | map(attribute="database_name") | list %}
    {% set found = {} %}
    {% for name in names if name in visible or name | upper in visible %}
        {% do found.update({name: name if name in visible else name | upper}) %}
    {% endfor %}
    {% do return(found) %}
{% endmacro %}
