{# For the paused sources that say `pause_scope: readers`, {source id: {
     spared      {unique id: true} for each model downstream that builds on
     widened_by  why models that are not known to read the column are held too, or none }}. #}
{% macro narrowed_pauses(pauses) %}
    {% set state, sources, narrowed = seawall.run_state(), [], {} %}
    {% for source in seawall.declared_sources() if source.source_id in pauses %}
        {% set in_file = state.contract_files[source.source_id].entry if source.file_hash else {} %}
        {% set scope = source.written.get("pause_scope") or in_file.get("pause_scope") %}
        {% do sources.append(source) if scope | string | trim | lower == "readers" %}
    {% endfor %}
    {% if sources and "proofs" not in state %}
        {# Looked up by name, as contract_files() does. #}
        {% set is_compiled = "seawall_readers" in context.get(project_name, {}) %}
        {% do state.update({"proofs": fromjson(context[project_name]["seawall_readers"](), {}) if is_compiled else {}}) %}
    {% endif %}
    {% for source in sources %}
        {% set events = pauses[source.source_id] %}
        {% set proof = state.proofs.get("sources", {}).get(source.source_id) if state.proofs.get("format") == 1 else none %}
        {% set narrow = {"spared": {}, "widened_by": none} %}
        {% if events | rejectattr("change_type", "in", ["column_drop", "column_rename", "type_change", "nullability_change"]) | list %}
            {% do narrow.update({"widened_by": "only a column's drop, rename, type or nullability can be traced to its readers"}) %}
        {% elif seawall.resolve_entry(source).get("problems") %}
            {% do narrow.update({"widened_by": "the source's registry entry has a problem"}) %}
        {% elif not proof %}
            {% do narrow.update({"widened_by": "no lineage is compiled for the source; run dbt compile, then seawall sync"}) %}
        {% elif state.proofs.adapter != adapter.type() %}
            {% do narrow.update({"widened_by": "the lineage was compiled for " ~ state.proofs.adapter}) %}
        {% else %}
            {% do narrow.update(seawall.spared_models(source.source_id, seawall.changed_column_readers(proof, events))) %}
        {% endif %}
        {% do narrowed.update({source.source_id: narrow}) %}
    {% endfor %}
    {% do return(narrowed) %}
{% endmacro %}


{# `held` of the verdict. A source that spares a model must not take one of the three places in its list. #}
{% macro held_models(pauses, narrowed) %}
    {% set held = seawall.downstream_of(pauses | reject("in", narrowed) | list) %}
    {% for source_id, narrow in narrowed.items() %}
        {% for unique_id in seawall.downstream_of([source_id]) if unique_id not in narrow.spared %}
            {% do held.update({unique_id: (held.get(unique_id, []) + [source_id])[:3]}) %}
        {% endfor %}
    {% endfor %}
    {% do return(held) %}
{% endmacro %}


{# {unique id: "certain" or "possible"}. A renamed column counts under both names, and a field as its column. #}
{% macro changed_column_readers(proof, events) %}
    {% set found = {} %}
    {% for event in events %}
        {% for name in [event.column_name, event.old_column_name] | select | map("lower") %}
            {% set path = name.split(".") %}
            {% for _ in path %}
                {% for unique_id, certainty in proof.columns.get(path[:loop.index] | join("."), proof.other_columns).items() if found.get(unique_id) != "certain" %}
                    {% do found.update({unique_id: certainty}) %}
                {% endfor %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do return(found) %}
{% endmacro %}


{# dbt skips what is below a held model, so a model is spared only if nothing above it is held or in doubt. #}
{% macro spared_models(source_id, column_readers) %}
    {% set downstream, readers = seawall.downstream_of([source_id]), seawall.readers() %}
    {% set involved, seen = downstream | list, dict(downstream) %}
    {# A loop over a list also visits what is appended to it. #}
    {% for unique_id in involved %}
        {% for parent in graph.nodes[unique_id]["depends_on"]["nodes"] %}
            {% if parent not in seen and graph.nodes.get(parent, {}).get("resource_type") in ["model", "snapshot"] %}
                {% do involved.append(parent) %} {% do seen.update({parent: true}) %}
            {% endif %}
        {% endfor %}
    {% endfor %}

    {# The lineage follows only the source's own name through dbt's graph. #}
    {% set first = seawall.first_readers([source_id])[source_id] %}
    {% set own = seawall.run_state().unique_ids[source_id] %}
    {% set functions = seawall.walk_down([(own, none)]) | reject("in", graph.nodes) | list %}
    {% set untraced = seawall.models_after((first + functions) | reject("eq", own) | list) %}

    {% set held, doubts = {}, [] %}
    {% set certain = column_readers.items() | selectattr(1, "eq", "certain") | map("first") | select("in", downstream) | list %}
    {% for unique_id in certain + involved | sort if unique_id not in held %}
        {% set doubt = none %}
        {% if unique_id not in certain %}
            {% set doubt = seawall.doubt_about(unique_id) or ("may read the column" if unique_id in column_readers else none)
                or ("reads the table by another route" if unique_id in untraced else none) %}
        {% endif %}
        {% set pending, newly_held = [unique_id] if doubt or unique_id in certain else [], [] %}
        {% for reached in pending if reached in seen and reached not in held %}
            {% do held.update({reached: true}) %} {% do pending.extend(readers.get(reached, [])) %}
            {% do newly_held.append(reached) if reached in downstream %}
        {% endfor %}
        {% do doubts.append(graph.nodes[unique_id]["name"] ~ " " ~ doubt) if doubt and newly_held %}
    {% endfor %}
    {% set spared = {} %}
    {% for unique_id in downstream if unique_id not in held %}
        {% do spared.update({unique_id: true}) %}
    {% endfor %}
    {% do return({"spared": spared, "widened_by": seawall.abridged(doubts, 10) or none}) %}
{% endmacro %}
