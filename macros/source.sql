{# Stands wherever source() does, and gives the columns that the source promised under the names that it promised. #}
{% macro source(source_name, table_name) %}
    {% set relation = source(source_name, table_name) %}
    {% set columns = seawall.planned_columns(source_name, table_name) if execute else none %}
    {% do return(relation if columns is none else seawall.shielded_relation(relation, table_name, columns)) %}
{% endmacro %}
