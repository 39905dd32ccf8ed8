{# The models, snapshots and dbt functions, other than Seawall's own. #}
{% macro building_nodes() %}
    {% set nodes = graph.nodes.values() | selectattr("resource_type", "in", ["model", "snapshot"]) | list + graph.get("functions", {}).values() | list %}
    {% do return(nodes | rejectattr("package_name", "eq", "seawall") | list) %}
{% endmacro %}


{# dbt notes a function's calls of source(), and leaves them out of its depends_on. #}
{% macro function_parents(node) %}
    {% set parents = node["depends_on"]["nodes"] | list %}
    {% for source in graph.sources.values() if [source["source_name"], source["name"]] in node["sources"] %}
        {% do parents.append(source["unique_id"]) %}
    {% endfor %}
    {% do return(parents) %}
{% endmacro %}


{% macro graph_node(unique_id) %}
    {% do return(graph.nodes.get(unique_id) or graph.functions[unique_id]) %}
{% endmacro %}


{# {unique id of a node or source: the nodes that read it, by dbt's graph} #}
{% macro readers() %}
    {% set state = seawall.run_state() %}
    {% if "readers" not in state %}
        {% set readers = {} %}
        {% for node in seawall.building_nodes() %}
            {% for parent in (seawall.function_parents(node) if node["resource_type"] == "function" else node["depends_on"]["nodes"]) %}
                {% do readers.setdefault(parent, []).append(node["unique_id"]) %}
            {% endfor %}
        {% endfor %}
        {% set unique_ids = {} %}
        {% for source in seawall.declared_sources() %}
            {% do unique_ids.update({source.source_id: source.unique_id}) %}
        {% endfor %}
        {% do state.update({"unique_ids": unique_ids}) %} {% do state.update({"readers": readers}) %}
    {% endif %}
    {% do return(state.readers) %}
{% endmacro %}


{# {unique id: up to three of the labels that reach it}, for `starts`, a list of (unique id, label), and all that is
   downstream of them. Keeping only three bounds the walk. With `through`, it stops at a model of another materialization. #}
{% macro walk_down(starts, through=none) %}
    {% set readers, reached, walk = seawall.readers(), {}, namespace(frontier=starts) %}
    {% for _ in range([readers | length + 1, 99999] | min) %}
        {% set next = [] %}
        {% for unique_id, label in walk.frontier %}
            {% set labels = reached.setdefault(unique_id, []) %}
            {% if label not in labels and labels | length < 3 %}
                {% do labels.append(label) %}
                {% if not through or unique_id not in graph.nodes or graph.nodes[unique_id]["config"]["materialized"] in through %}
                    {% for reader in readers.get(unique_id, []) %}
                        {% do next.append((reader, label)) %}
                    {% endfor %}
                {% endif %}
            {% endif %}
        {% endfor %}
        {% if not next %} {% break %} {% endif %}
        {% set walk.frontier = next %}
    {% endfor %}
    {% do return(reached) %}
{% endmacro %}


{# The models and snapshots among these unique ids and downstream of them. #}
{% macro models_after(unique_ids, through=none) %}
    {% do return(seawall.walk_down(zip(unique_ids, [none] * unique_ids | length) | list, through) | select("in", graph.nodes) | list) %}
{% endmacro %}


{# {unique id of each model downstream of these sources: some of the sources that it reads} #}
{% macro downstream_of(source_ids, through=none, destinations={}) %}
    {% if not source_ids %} {% do return({}) %} {% endif %}
    {% set starts, models = [], {} %}
    {% for source_id, unique_ids in seawall.first_readers(source_ids, destinations).items() %}
        {% for unique_id in unique_ids %} {% do starts.append((unique_id, source_id)) %} {% endfor %}
    {% endfor %}
    {% for unique_id, labels in seawall.walk_down(starts, through).items() if unique_id in graph.nodes %}
        {% do models.update({unique_id: labels}) %}
    {% endfor %}
    {% do return(models) %}
{% endmacro %}


{# {source id: the unique ids at which a hold of it begins} #}
{% macro first_readers(source_ids, destinations={}) %}
    {% set keys, found = seawall.held_keys(source_ids, destinations), {} %}
    {% set by_relation = seawall.relation_readers(keys.values() | list) %}
    {% for source_id, key in keys.items() %}
        {% set destination = destinations[source_id].unique_id if source_id in destinations else none %}
        {% do found.update({source_id: by_relation[key] | reject("eq", destination) | list + seawall.readers().get(destination, [])}) %}
    {% endfor %}
    {% do return(found) %}
{% endmacro %}


{# {source id: the key of the relation whose readers its pause holds} #}
{% macro held_keys(source_ids, destinations={}) %}
    {% set keys = {} %}
    {% for source_id in source_ids %}
        {% set place = seawall.source_place(source_id) %}
        {% if source_id in destinations %}
            {% do keys.update({source_id: seawall.node_relation_key(destinations[source_id])}) %}
        {% elif place %} {% do keys.update({source_id: seawall.relation_key(place)}) %}
        {% endif %}
    {% endfor %}
    {% do return(keys) %}
{% endmacro %}


{# The reverse: {key: the ids of the sources whose pause holds that relation's readers} #}
{% macro sources_by_key(source_ids, destinations={}) %}
    {% set by_key = {} %}
    {% for source_id, key in seawall.held_keys(source_ids, destinations).items() %}
        {% do by_key.setdefault(key, []).append(source_id) %}
    {% endfor %}
    {% do return(by_key) %}
{% endmacro %}


{# Those of these sources that the model about to build reads, by its compiled SQL. #}
{% macro sources_read(node, by_key) %}
    {% set source_ids = [] %}
    {% for key in (seawall.relations_read(seawall.compiled_sql(node), by_key) if by_key else []) if key != seawall.node_relation_key(node) %}
        {% do source_ids.extend(by_key[key]) %}
    {% endfor %}
    {% do return(source_ids) %}
{% endmacro %}


{# A source's names: as the project declares them, or else as logged_holds() read them from the log. #}
{% macro source_place(source_id) %}
    {% set state = seawall.run_state() %}
    {% if "places" not in state %}
        {% do state.update({"places": dict(zip(seawall.declared_sources() | map(attribute="source_id"), seawall.declared_sources()))}) %}
    {% endif %}
    {% do return(state.places.get(source_id) or state.get("logged_places", {}).get(source_id)) %}
{% endmacro %}


{# A pause by curated gates alone holds the models after the destination. The destination itself must build, or its
   data could never pass again. #}
{% macro pause_destinations(pauses) %}
    {% set destinations = {} %}
    {% for source_id, events in pauses.items() if events | selectattr("curated_destination") | list | length == events | length %}
        {% set node = seawall.find_destination(events[0].curated_destination).get("node") %}
        {% do destinations.update({source_id: node}) if node %}
    {% endfor %}
    {% do return(destinations) %}
{% endmacro %}


{# `held` of holds_of(). A source that may spare a model must not take one of the three places in its list. #}
{% macro held_models(pauses, destinations, narrowed) %}
    {% do seawall.relation_readers(seawall.held_keys(pauses, destinations).values() | list) %}
    {% set held = seawall.downstream_of(pauses | reject("in", narrowed) | list, destinations=destinations) %}
    {% for source_id in narrowed %}
        {% for unique_id in seawall.downstream_of([source_id], destinations=destinations) %}
            {% do held.setdefault(unique_id, []).append(source_id) %}
        {% endfor %}
    {% endfor %}
    {% do return(held) %}
{% endmacro %}


{# The keys of the relations whose rows these nodes read, by dbt's graph: directly, or through views and functions. #}
{% macro rows_read(unique_ids) %}
    {% set seen, keys, walk = {}, [], namespace(nodes=unique_ids) %}
    {% for _ in range(1000) %}
        {% set next = [] %}
        {% for unique_id in walk.nodes %}
            {% set node = seawall.graph_node(unique_id) %}
            {% for parent in (seawall.function_parents(node) if unique_id.startswith("function.") else node["depends_on"]["nodes"]) | unique(case_sensitive=true) if parent not in seen %}
                {% do seen.update({parent: true}) %}
                {% set kind = graph.nodes[parent]["config"]["materialized"] if parent in graph.nodes else none %}
                {% do keys.append(seawall.node_relation_key(graph.nodes[parent])) if parent in seawall.run_state().destination_ids %}
                {% do next.append(parent) if kind in ["view", "ephemeral"] or parent.startswith("function.") %}
            {% endfor %}
        {% endfor %}
        {% if not next %} {% break %} {% endif %}
        {% set walk.nodes = next %}
    {% endfor %}
    {% do return(keys + seawall.dbt_sources() | selectattr("unique_id", "in", seen) | map(attribute="key") | list) %}
{% endmacro %}
