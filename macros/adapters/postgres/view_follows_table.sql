{# A view keeps the column names that it was created with, and stays with a table that is renamed away. #}
{% macro postgres__view_follows_table(view, table) %}
    {% set columns = "array(select attname from pg_attribute where attrelid = to_regclass(?) and attnum > 0 and not attisdropped order by attnum)" %}
    {% set view_name, table_name = seawall.literal(view), seawall.literal(table) %}
    {% set query %}
        select count(*) as found
        from pg_rewrite
        inner join pg_depend on classid = 'pg_rewrite'::regclass and objid = pg_rewrite.oid
        where ev_class = to_regclass({{ view_name }}) and refobjid = to_regclass({{ table_name }})
            and {{ columns.replace("?", view_name) }} = {{ columns.replace("?", table_name) }}
    {% endset %}
    {% do return(seawall.fetch(query)[0].found > 0) %}
{% endmacro %}
