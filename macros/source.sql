{# Stands wherever source() does, and gives the columns that the source promised under the names that it promised,
   without its quarantined rows. With a `version`, they are exactly those of that version of its contract. #}
{% macro source(source_name, table_name, version=none) %}
    {# On dbt 2 the bare name would mean this very macro. #}
    {% set relation = source(source_name, table_name) if seawall.is_dbt_core() else builtins.source(source_name, table_name) %}
    {% if not execute %}
        {% do seawall.declare_shield(source_name, table_name) %}
        {% do seawall.declare_pin(source_name, table_name, version) if version is not none %}
        {% do return(relation) %}
    {% endif %}
    {% set columns = seawall.planned_columns(source_name, table_name) if version is none else seawall.pinned_columns(source_name, table_name, version) %}
    {% if columns is none %} {% do return(relation) %} {% endif %}
    {% set state, source_id = seawall.run_state(), seawall.source_id_for(model, source_name ~ "." ~ table_name) %}
    {% set rows = seawall.good_rows(relation, source_id) if state.get("due") else relation %}
    {% set shield = seawall.shielded_relation(rows, relation.identifier or table_name, columns) %}
    {# The pause hook tells this text from a plain read of the table. #}
    {% set shields = state.setdefault("shields", {}).setdefault(seawall.relation_key(seawall.source_place(source_id)), {}) %}
    {% do shields.setdefault(shield, []).append(model.get("unique_id")) %}
    {% do return(shield) %}
{% endmacro %}


{# The SQL for a plan's columns, each a dict of output_name and either column_name or expression. #}
{% macro shielded_relation(rows, table_name, columns) %}
    {% set items = [] %}
    {% for column in columns %}
        {% set value = column.get("expression") or seawall.quoted_name(column.column_name) %}
        {% set name = seawall.quoted_name(column.output_name) if "output_name" in column else value %}
        {% do items.append(name if value == name else value ~ " as " ~ name) %}
    {% endfor %}
    {% set query = "select " ~ items | join(", ") ~ " from " ~ rows %}
    {% do return(seawall.from_item(query, seawall.quoted_name(table_name))) %}
{% endmacro %}
