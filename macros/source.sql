{# Stands wherever source() does, and gives the columns that the source promised under the names that it promised,
   without its quarantined rows. With a `version`, they are exactly those of that version of its contract. #}
{% macro source(source_name, table_name, version=none) %}
    {% set relation = source(source_name, table_name) %}
    {% if not execute %}
        {% if version is not none %}
            {% do seawall.declare_pin(source_name, table_name, version) %}
        {% endif %}
        {% do return(relation) %}
    {% endif %}
    {% set columns = seawall.planned_columns(source_name, table_name) if version is none else seawall.pinned_columns(source_name, table_name, version) %}
    {% if columns is none %} {% do return(relation) %} {% endif %}
    {% set rows = seawall.good_rows(relation, source_name, table_name) if "sieves" in seawall.run_state() else relation %}
    {% do return(seawall.shielded_relation(rows, relation.identifier or table_name, columns)) %}
{% endmacro %}
