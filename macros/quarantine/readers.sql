{# What seawall.source() selects from in a run that has gates. A unit test's fixture is left as it was written. #}
{% macro good_rows(relation, source_id) %}
    {% set state = seawall.run_state() %}
    {% if model.get("resource_type") == "unit_test" %} {% do return(relation) %} {% endif %}
    {% set key = (seawall.source_place(source_id) or {}).get("key") %}
    {# dbt compiles a model before it runs its pause hook. #}
    {% do seawall.measure_due(state.due[key] | selectattr("layer", "eq", "raw") | list) if key and key in state.due %}
    {% set row_filter = state.get("row_filters", {}).get(source_id) %}
    {% do return("(" ~ seawall.marked_rows(row_filter, relation) ~ ") as judged where seawall_broken = ''" if row_filter else relation) %}
{% endmacro %}


{# Why this model may not build while a source has quarantined rows, or none. It would get them by reading the table
   without seawall.source(), in its own code or in a view or an ephemeral model before it. #}
{% macro plain_reader_message(node) %}
    {% set row_filters = dict(seawall.run_state().row_filters) %}
    {% set with_bad_rows = row_filters.items() | selectattr("1.has_bad_rows") | map("first") | list %}
    {% for source_id in with_bad_rows %}
        {% set row_filter = row_filters[source_id] %}
        {% if "exposed" not in row_filter %}
            {% set plain = seawall.plain_readers(source_id, with_bad_rows) %}
            {% do row_filter.update({"exposed": seawall.walk_down(zip(plain, plain) | list, through=["view", "ephemeral"])}) %}
        {% endif %}
        {% if node.unique_id in row_filter.exposed or seawall.reads_unnoticed(node, source_id) %}
            {% set reader = seawall.graph_node(row_filter.exposed.get(node.unique_id, [node.unique_id])[0]) %}
            {% set source = graph.sources.get(seawall.source_place(source_id).unique_id) %}
            {% do return(
                "Seawall held " ~ node.name ~ " because source " ~ source_id ~ " has quarantined rows, which " ~ reader.name
                ~ " would read through plain source().\nIn " ~ reader.original_file_path ~ ", use seawall.source"
                ~ ("('" ~ source.source_name ~ "', '" ~ source.name ~ "')" if source else "()")
                ~ ", which passes only the good rows.\nTo see what failed: seawall quarantine " ~ seawall.shell_word(source_id) ~ seawall.target_flag()
            ) %}
        {% endif %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}
