{# A remap and a quarantine work inside seawall.source(). These macros find the readers that go round it. #}
{# The unique ids of the nodes that read a source's relation other than through seawall.source() of one of `served_ids`. #}
{% macro plain_readers(source_id, served_ids) %}
    {% set key, readers, found = seawall.relation_key(seawall.source_place(source_id)), seawall.readers(), [] %}
    {% set served = seawall.run_state().unique_ids.items() | selectattr(0, "in", served_ids) | map("last") | list %}
    {% for unique_id in seawall.relation_readers([key])[key] %}
        {% do found.append(unique_id) if unique_id not in graph.sources %}
        {% for reader in readers.get(unique_id, []) if unique_id in graph.sources %}
            {% do found.append(reader) if unique_id not in served or not seawall.is_shielded(seawall.graph_node(reader), graph.sources[unique_id]) %}
        {% endfor %}
    {% endfor %}
    {% do return(found | unique(case_sensitive=true) | list) %}
{% endmacro %}


{# Whether the node reads this dbt source through seawall.source() alone. #}
{% macro is_shielded(node, source) %}
    {% set code, names = seawall.uncommented(node), (source["source_name"], source["name"]) %}
    {% if names in modules.re.findall("(?<![\\w.])" ~ seawall.source_call(), code) %}
        {% do return(false) %}
    {% endif %}
    {% do return(names in modules.re.findall("seawall[.]" ~ seawall.source_call(), code) or "seawall_source:" ~ names | join(".") in node["tags"]) %}
{% endmacro %}


{# A call that the model's own code does not show, as one inside a macro, leaves a tag while the model is parsed. #}
{% macro declare_shield(source_name, table_name) %}
    {% if model is defined and model.get("resource_type") in ["model", "snapshot"] %}
        {% if (source_name, table_name) not in modules.re.findall("seawall[.]" ~ seawall.source_call(), model.get("raw_code", "")) %}
            {% do config(tags=["seawall_source:" ~ source_name ~ "." ~ table_name]) %}
        {% endif %}
    {% endif %}
{% endmacro %}


{# Whether the model about to build goes round seawall.source() by a route that shows only in its compiled SQL. #}
{% macro reads_unnoticed(node, source_id) %}
    {% set state, key = seawall.run_state(), seawall.relation_key(seawall.source_place(source_id)) %}
    {% set shields, rest = state.get("shields", {}).get(key, {}) | dictsort(true), namespace(sql=seawall.compiled_sql(node)) %}
    {% if node.unique_id in seawall.flattened(shields | map("last")) %}
        {% for shield, _ in shields %}
            {% set rest.sql = rest.sql.replace(shield, "seawall_shield") %}
        {% endfor %}
        {% do return(key in seawall.keys_in_sql(rest.sql)) %}
    {% endif %}

    {% set noticed = state.setdefault("noticed", {}) %}
    {% do noticed.update({key: set(seawall.models_after(seawall.relation_readers([key])[key]))}) if key not in noticed %}
    {% do return(node.unique_id not in noticed[key] and seawall.relations_read(rest.sql, [key]) | length > 0) %}
{% endmacro %}
