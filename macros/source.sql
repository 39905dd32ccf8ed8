{# Stands wherever source() does, and gives the columns that the source promised under the names that it promised,
   without its quarantined rows. #}
{% macro source(source_name, table_name) %}
    {% set relation = source(source_name, table_name) %}
    {% set columns = seawall.planned_columns(source_name, table_name) if execute else none %}
    {% if columns is none %} {% do return(relation) %} {% endif %}
    {% set rows = seawall.good_rows(relation, source_name, table_name) if "sieves" in seawall.run_state() else relation %}
    {% do return(seawall.shielded_relation(rows, relation.identifier or table_name, columns)) %}
{% endmacro %}
