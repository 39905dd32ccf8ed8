{# A table can change after a build's check and before its model. In the run that opens a pausing event, this names the
   builds to which that may have happened. #}
{% macro announce_suspect_builds(holds, source_ids) %}
    {% set suspects = seawall.try_fetch(seawall.suspect_builds_sql(seawall.run_state().check.check_id)) %}
    {% if not suspects %} {% do return("") %} {% endif %}

    {% set pausing = {} %}
    {% for source_id in source_ids %}
        {% for event in holds.pauses[source_id] if event.event_id %}
            {% do pausing.update({event.event_id: source_id}) %}
        {% endfor %}
    {% endfor %}
    {% set stored_sets = seawall.model_sets(suspects | map(attribute="model_set") | select | unique | list) %}

    {% set builds, event_ids = [], [] %}
    {% for _, rows in suspects | selectattr("event_id", "in", pausing) | groupby("check_id") %}
        {% set changed = [] %}
        {% for row in rows %} {% do changed.append(pausing[row.event_id]) %} {% endfor %}
        {% set reached = seawall.downstream_of(changed | unique(case_sensitive=true) | list, none, holds.destinations) %}
        {% set built = stored_sets.get(rows[0].model_set or "", reached) | select("in", reached) | list %}
        {% if built %}
            {% set names = [] %}
            {% for unique_id in built %} {% do names.append(graph.nodes[unique_id]["name"]) %} {% endfor %}
            {% set what = "built " ~ seawall.abridged(names, 3) if rows[0].finished_at else "has not finished" %}
            {% do builds.append(seawall.shown_time(rows[0].started_at) ~ " (" ~ what ~ ")") %}
            {% do event_ids.extend(rows | selectattr("event_id") | map(attribute="event_id")) %}
        {% endif %}
    {% endfor %}
    {% if builds %}
        {% do seawall.say(
            seawall.counted(builds | length, "earlier build") ~ " may have taken the change: " ~ seawall.abridged(builds | sort, 3)
            ~ ". To repair, see: seawall backfill " ~ seawall.shell_word(pausing[event_ids[0]]) ~ seawall.target_flag()
        ) %}
    {% endif %}
    {% do return("") %}
{% endmacro %}


{# The builds that were running at some time between the last check without a change and the check that found it.
   One that ended with the catalog unchanged is cleared of a schema change. One that never finished is taken to have run
   for a day. The analyzer's record/ has the same rule. #}
{% macro suspect_builds_sql(check_id) %}
    {% set log = seawall.log_relations() %}
    select distinct
        events.event_id,
        checks.check_id,
        checks.checked_at as started_at,
        builds.finished_at,
        builds.model_set
    from {{ log.events }} as events
    cross join {{ log.checks }} as checks
    left join {{ log.builds }} as builds on checks.check_id = builds.check_id
    where
        events.check_id = {{ seawall.literal(check_id) }}
        and checks.check_id <> events.check_id
        and checks.is_build
        and (events.gate_name is not null or not coalesce(builds.is_unchanged, false))
        and (checks.checked_at < events.detected_at or checks.checked_at <= events.last_unchanged_at)
        and coalesce(builds.finished_at, {{ seawall.add_minutes("checks.checked_at", 1440) }})
        >= events.last_unchanged_at
        and (
            builds.check_id is not null
            or checks.stage = 'completed'
            and checks.checked_at
            >= (select min(applied_at) from {{ log["format"] }} where format_version >= 2)
        )
{% endmacro %}


{# {hash: unique ids of the models} #}
{% macro model_sets(hashes) %}
    {% set query %}
        select model_set, models
        from {{ seawall.log_relation("builds") }}
        where models is not null and model_set in ({{ seawall.literal_list(hashes) }})
    {% endset %}
    {% set stored = {} %}
    {% for row in (seawall.try_fetch(query) if hashes else none) or [] %}
        {% do stored.update({row.model_set: fromjson(row.models)}) %}
    {% endfor %}
    {% do return(stored) %}
{% endmacro %}
