{# Stands wherever source() does, and gives the columns that the source promised under the names that it promised,
   without its quarantined rows. With a `version`, they are exactly those of that version of its contract. #}
{% macro source(source_name, table_name, version=none) %}
    {% set relation = source(source_name, table_name) %}
    {% if not execute %}
        {% do seawall.declare_shield(source_name, table_name) %}
        {% if version is not none %}
            {% do seawall.declare_pin(source_name, table_name, version) %}
        {% endif %}
        {% do return(relation) %}
    {% endif %}
    {% set columns = seawall.planned_columns(source_name, table_name) if version is none else seawall.pinned_columns(source_name, table_name, version) %}
    {% if columns is none %} {% do return(relation) %} {% endif %}
    {% set state, source_id = seawall.run_state(), seawall.source_id_for(model, source_name ~ "." ~ table_name) %}
    {% do state.setdefault("shielded", {}).update({(model.get("unique_id"), seawall.relation_key(seawall.source_place(source_id))): true}) %}
    {% set rows = seawall.good_rows(relation, source_id) if "sieves" in state or state.get("unmeasured") else relation %}
    {% do return(seawall.shielded_relation(rows, relation.identifier or table_name, columns)) %}
{% endmacro %}
