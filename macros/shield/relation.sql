{# The SQL for a plan's columns, each a dict of output_name and either column_name or expression. #}
{% macro shielded_relation(rows, table_name, columns) %}
    {% set items = [] %}
    {% for column in columns %}
        {% set value = column.get("expression") or seawall.quoted_name(column.column_name) %}
        {% set name = seawall.quoted_name(column.output_name) if "output_name" in column else value %}
        {% do items.append(name if value == name else value ~ " as " ~ name) %}
    {% endfor %}
    {% set query = "select " ~ items | join(", ") ~ " from " ~ rows %}
    {% do return(adapter.dispatch("from_item", "seawall")(query, seawall.quoted_name(table_name))) %}
{% endmacro %}


{# A query as something to select from, which may be given an alias and needs none. #}
{% macro default__from_item(query, name) %} {% do return("(" ~ query ~ ")") %} {% endmacro %}

{# Before version 16 a subquery needs an alias, but a join does not. This one adds no column, and the planner drops it. #}
{% macro postgres__from_item(query, name) %}
    {% set unit = "seawall_" ~ local_md5(name)[:8] %}
    {% do return("((" ~ query ~ ") as " ~ name ~ " cross join (select) as " ~ unit ~ ")") %}
{% endmacro %}

{# The join only lets the table's own name qualify a column where no alias is given. #}
{% macro duckdb__from_item(query, name) %}
    {% do return("((" ~ query ~ ") as " ~ name ~ " semi join (select 1) on true)") %}
{% endmacro %}
