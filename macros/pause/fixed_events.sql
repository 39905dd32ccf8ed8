{# Whether an event is one for which the project's models are ready. `seawall fix` lists those in a var. #}
{% macro is_fixed_sql(event_id) %}
    {% set ids = [] %}
    {% for listed in seawall.as_list(var("seawall_fixed_events", none)) | map("string") %}
        {% if modules.re.match("[0-9a-f]{8,}$", listed) %} {% do ids.append(seawall.literal(listed[:8])) %}
        {% else %}
            {% do seawall.warn("the var seawall_fixed_events has '" ~ listed ~ "', which is no event's id. Give eight characters or more, in quotes.") %}
        {% endif %}
    {% endfor %}
    {% do return("substr(" ~ event_id ~ ", 1, 8) in (" ~ ids | join(", ") ~ ")" if ids else "false") %}
{% endmacro %}


{# It comes before the tables are compared, so whatever a table has done since is a new change, and pauses again. #}
{% macro accept_fixed_events(now) %}
    {% set log = seawall.log_relations() %}
    {% set query %}
        select event_id, source_id, detected_at
        from {{ log.events }} as events
        where
            {{ seawall.is_fixed_sql("event_id") }}
            and event_id not in (select event_id from {{ log.actions }} as actions where action = 'resolve')
    {% endset %}
    {% set rows = [] %}
    {% for event in seawall.fetch(query) %}
        {% do rows.append({
            "event_id": event.event_id, "action": "resolve", "resolution": "accepted", "acted_by": "seawall fix",
            "acted_at": [now, event.detected_at] | map("string") | max, "note": "the project follows this change",
        }) %}
        {% do seawall.say("accepted " ~ event.event_id[:8] ~ " of " ~ event.source_id ~ ", as the project follows this change.") %}
    {% endfor %}
    {% do seawall.append_rows("actions", rows) %}
{% endmacro %}


{# Until a view is rebuilt with the patch, it serves the changed table as before. Returns why this node must wait for one, or none.
   Its parents are enough, as each view was judged in the same way before it was built. #}
{% macro stale_view_message(node) %}
    {% set passed = seawall.run_state().setdefault("passed", {}) %}
    {% for view in seawall.views_read_by(node) if view.unique_id not in passed %}
        {% for source_id, rebuilt in seawall.built_since_fix().items() if view.unique_id not in rebuilt %}
            {% if view.unique_id in seawall.downstream_of([source_id], ["view", "ephemeral"], {}) %}
                {% do return(
                    "Seawall held " ~ node.name ~ " because the view " ~ view.name ~ " has not been built since the project was fixed for source " ~ source_id
                    ~ ", so it may still serve the changed table. Build it:\n  dbt run --select " ~ seawall.shell_word("+" ~ view.name) ~ seawall.target_flag()
                ) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% do passed.update({node.unique_id: true}) %}
    {% do return(none) %}
{% endmacro %}


{% macro views_read_by(node) %}
    {% set views = [] %}
    {% for unique_id in node["depends_on"]["nodes"] if unique_id in graph.nodes %}
        {% set parent = graph.nodes[unique_id] %}
        {% do views.append(parent) if parent["config"]["materialized"] == "view" %}
        {% do views.extend(seawall.views_read_by(parent)) if parent["config"]["materialized"] == "ephemeral" %}
    {% endfor %}
    {% do return(views) %}
{% endmacro %}


{# {id of a source with a listed event: the unique ids of the models built since it was accepted}. It leaves out a source whose
   builds have been pruned. #}
{% macro built_since_fix() %}
    {% set state, log, builds = seawall.run_state(), seawall.log_relations(), seawall.log_relation("builds") %}
    {% if "built_since_fix" in state %} {% do return(state.built_since_fix) %} {% endif %}
    {% set query %}
        select distinct fixed.source_id, lists.models
        from
            (
                select events.source_id, max(actions.acted_at) as accepted_at
                from {{ log.events }} as events
                inner join {{ log.actions }} as actions on events.event_id = actions.event_id
                where actions.action = 'resolve' and {{ seawall.is_fixed_sql("events.event_id") }}
                group by events.source_id
            ) as fixed
        cross join (select min(finished_at) as finished_at from {{ builds }}) as oldest
        left join {{ builds }} as builds on builds.finished_at >= fixed.accepted_at
        left join
            (select model_set, models from {{ builds }} where models is not null) as lists on builds.model_set = lists.model_set
        where fixed.accepted_at >= oldest.finished_at
    {% endset %}
    {% set built = {} %}
    {% for row in seawall.fetch(query) if row.source_id in state.unique_ids %}
        {% do built.setdefault(row.source_id, []).extend(fromjson(row.models or "[]")) %}
    {% endfor %}
    {% do state.update({"built_since_fix": built}) %}
    {% do return(built) %}
{% endmacro %}
