{# Whether an auto_migrate of this event or finding has something to do to a destination. #}
{% macro changes_destination(event) -%}
    {{ event }}.change_kind in ('column_add', 'type_widen')
{%- endmacro %}


{# The open events that wait for their destination, and that today's registry still lets migrate. #}
{% macro pending_migrations(open_events, policies) %}
    select events.*
    from {{ open_events }} as events
    inner join
        {{ policies }} as policies
        on events.source_id = policies.source_id
        and events.change_kind = policies.change_kind
    where
        events.action = 'auto_migrate'
        and policies.action = 'auto_migrate'
        and events.pausing_kind is null
        and {{ seawall.changes_destination("events") }}
{% endmacro %}


{# The attempt that counts for each event: the one that was applied, else the newest. #}
{% macro latest_migrations(logged_migrations) %}
    {{ seawall.newest(logged_migrations, "event_id", "case when outcome = 'applied' then 1 else 2 end, attempt desc") }}
{% endmacro %}


{# Logs each step's outcome: `started`, `applied`, `not_needed` or `failed`. The middle two resolve the event. Returns the steps that another job had not recorded first. #}
{% macro record_migrations(steps) %}
    {% set log, now = seawall.log_relations(), seawall.run_state().now | string %}
    {% set of_these = "event_id in (" ~ seawall.literal_list(steps | map(attribute="event_id")) ~ ")" %}
    {% set query %}
        select event_id, max(attempt) as attempt, max(is_resolved) as is_resolved, max(is_applied) as is_applied
        from
            (
                select event_id, attempt, 0 as is_resolved, case when outcome = 'applied' then 1 else 0 end as is_applied
                from {{ log.migrations }}
                where {{ of_these }}
                union all
                select event_id, 0, 1, 0 from {{ log.actions }} where action = 'resolve' and {{ of_these }}
            ) as history
        group by event_id
    {% endset %}
    {% set history, recorded, rows, resolutions = {}, [], [], [] %}
    {% for row in seawall.fetch(query) %} {% do history.update({row.event_id: row}) %} {% endfor %}
    {% for step in steps %}
        {% set past = history.get(step.event_id, {"attempt": 0, "is_resolved": 0, "is_applied": 0}) %}
        {# A statement that ran is recorded whatever else has happened to its event. #}
        {% if not past.is_applied and (step.outcome == "applied" or (past.attempt == step.attempt and not past.is_resolved)) %}
            {% do recorded.append(step) %}
            {% do step.update({"attempt": past.attempt | int + 1}) %}
            {% do rows.append({
                "event_id": step.event_id,
                "attempt": step.attempt,
                "attempted_at": now,
                "destination": step.relation or step.destination,
                "outcome": step.outcome,
                "migration_statement": step.statement,
                "migration_problem": step.problem,
            }) %}
            {% if step.outcome in ["applied", "not_needed"] and not past.is_resolved %}
                {% do resolutions.append({
                    "event_id": step.event_id,
                    "action": "resolve",
                    "resolution": "auto_migrated",
                    "acted_at": [now, step.detected_at | string] | max,
                    "acted_by": "seawall",
                    "note": step.note,
                }) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {% do seawall.append_rows("migrations", rows) %}
    {% do seawall.append_rows("actions", resolutions) %}
    {% do return(recorded) %}
{% endmacro %}
