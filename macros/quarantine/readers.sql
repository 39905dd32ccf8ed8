{# What seawall.source() selects from in a run that has sieves. A unit test's fixture is left as it was written. #}
{% macro good_rows(relation, source_name, table_name) %}
    {% set state = seawall.run_state() %}
    {% for source in seawall.declared_sources() if source.source_id in state.sieves and model.get("resource_type") != "unit_test" %}
        {% set node = graph.sources.get(source.unique_id, {}) %}
        {% if (node.get("source_name"), node.get("name")) == (source_name, table_name) and source.unique_id in model.get("depends_on", {}).get("nodes", [source.unique_id]) %}
            {% set sieve = state.sieves[source.source_id] %}
            {% do sieve.setdefault("callers", {}).update({model.get("unique_id"): true}) %}
            {% do return("(" ~ seawall.sifted_rows(sieve, relation) ~ ") as judged where seawall_broken = ''") %}
        {% endif %}
    {% endfor %}
    {% do return(relation) %}
{% endmacro %}


{# Why this model may not build while a source has quarantined rows, or none. It would get them through a plain
   source(), in its own code or in a view or an ephemeral model before it. #}
{% macro plain_reader_message(node) %}
    {% set state, spoiled = seawall.run_state(), {} %}
    {% for source in seawall.declared_sources() if state.sieves.get(source.source_id, {}).get("has_bad_rows") %}
        {% do spoiled.update({source.unique_id: source.source_id}) %}
    {% endfor %}
    {% set pending = [node.unique_id] if spoiled and node.unique_id in graph.nodes else [] %}
    {# A loop over a list also visits what is appended to it. #}
    {% for unique_id in pending %}
        {% set reader = graph.nodes[unique_id] %}
        {% for parent in reader.depends_on.get("nodes", []) %}
            {% if parent in spoiled and seawall.reads_plainly(reader, graph.sources[parent], state.sieves[spoiled[parent]], unique_id == node.unique_id) %}
                {% set arguments = "('" ~ graph.sources[parent].source_name ~ "', '" ~ graph.sources[parent].name ~ "')" %}
                {% do return(
                    "Seawall held " ~ node.name ~ " because source " ~ spoiled[parent] ~ " has quarantined rows, which " ~ reader.name
                    ~ " would read through plain source().\nIn " ~ reader.original_file_path ~ ", use seawall.source" ~ arguments
                    ~ ", which passes only the good rows.\nTo see what failed: seawall quarantine " ~ seawall.shell_word(spoiled[parent]) ~ seawall.target_flag()
                ) %}
            {% elif parent not in pending and graph.nodes.get(parent, {}).get("config", {}).get("materialized") in ["view", "ephemeral"] %}
                {% do pending.append(parent) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}


{# A call through a project's own macro shows only when the model is compiled, which a view outside the run is not. #}
{% macro reads_plainly(reader, source, sieve, is_building) %}
    {% set code = modules.re.sub("(?s)[{]#.*?#[}]|--[^\\n]*", "", reader.raw_code) %}
    {% set call = "(?<![\\w.])source\\s*\\([^()]*['\"]" ~ modules.re.escape(source.source_name) ~ "['\"][^()]*['\"]" ~ modules.re.escape(source.name) ~ "['\"]" %}
    {% set is_compiled = is_building or reader.config.materialized == "ephemeral" %}
    {% do return(modules.re.search(call, code) is not none or (is_compiled and reader.unique_id not in sieve.get("callers", {}))) %}
{% endmacro %}
