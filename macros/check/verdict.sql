{# What the gate and the run's messages need:
   pauses      {source id: the events that pause it}
   overridden  the same, for each source whose pause an override lifts
   held        {model's unique id: ids of the paused sources upstream of it}
   paused_keys {relation key: ids of the paused sources}, for the reads that only a model's compiled SQL shows
   remaps      {source id: its remaps in force}, and held_for_remaps() of those
   holds_materialized_view  whether rebuilding another model could destroy a held one
   narrowed    the paused sources with `pause_scope: readers`, for which `held` has the models that the gate may yet spare
   gate_events the unresolved events of quality gates
   outcomes    the events that `revision` opened or ended
   warnings    sources with a bad entry, or that are missing, undeclared or not checked
   awaits_migration  whether an event waits for its destination
   finish_check() adds `gate_results`, and migrate_destinations() adds `migrations`. #}
{% macro read_verdict(revision=none) %}
    {% do return(dict(seawall.verdict_of(seawall.verdict_rows()), outcomes=seawall.read_outcomes() if revision else [])) %}
{% endmacro %}


{% macro verdict_rows() %}
    {% set log = seawall.log_relations() %}
    {% set query %}
        with
            {{ seawall.open_record_ctes() }},
            latest_tables as (select * from ({{ seawall.by_recency(log.tables) }}) as ranked where recency = 1)

        {% set place = ["database_name", "schema_name", "table_name", "external_location"] %}
        {% set definition = "topic text, source_id text, event_id text, message text, hint text, owner text, contact text, runbook text, ends_at timestamp,
            change_type text, gate_name text, curated_destination text, column_name text, old_column_name text, " ~ place | join(" text, ") ~ " text" %}
        {% set is_lifted = seawall.override_covers("overrides", "open_events") ~ " and "
            ~ seawall.override_runs("overrides.ends_at", seawall.timestamp_literal(seawall.run_state().get("now") or seawall.now())) %}
        select
            {{ seawall.select_list(definition, {
                "topic": "case when pausing_kind is null then 'quarantine' when " ~ is_lifted ~ " then 'override' else 'pause' end",
                "source_id": "open_events.source_id",
                "event_id": "event_id",
                "message": "summary",
                "hint": "case when " ~ is_lifted ~ " then overrides.acted_by || ' (' || overrides.reason || ')' else hint end",
                "ends_at": "overrides.ends_at",
                "change_type": "change_type",
                "gate_name": "gate_name",
                "column_name": "column_name",
                "old_column_name": "old_column_name",
                "curated_destination": "case when gate_layer = 'curated' then current_sources.destination end",
            }, "current_sources", ["owner", "contact", "runbook"] + place) }}
        from open_events
        inner join current_sources on open_events.source_id = current_sources.source_id
        left join ({{ seawall.latest_overrides(log.overrides) }}) as overrides on open_events.source_id = overrides.source_id
        where pausing_kind is not null or gate_name is not null
        union all
        select distinct {{ seawall.select_list(definition, {"topic": "'migration'"}) }}
        from ({{ seawall.pending_migrations("open_events", "source_policies") }}) as pending
        union all
        select
            {{ seawall.select_list(definition, {
                "topic": "'entry'",
                "source_id": "source_id",
                "message": "coalesce(problems || ' Until then, every change to this source pauses its models.', notice)",
            }) }}
        from current_sources
        where (problems is not null or notice is not null) and not is_undeclared
        union all
        select {{ seawall.select_list(definition, {"topic": "'undeclared'"}, "current_sources", ["source_id"] + place) }}
        from current_sources
        where is_undeclared
        union all
        {# With those whose readers the log still shows as held. #}
        select distinct {{ seawall.select_list(definition, {"topic": "'remap'"}, "remapped", ["source_id"]) }}
        from
            (
                select source_id from ({{ seawall.standing_remaps(log.remaps) }}) as standing
                union all
                select source_id from ({{ seawall.by_recency(log.pauses) }}) as reaches where recency = 1 and is_for_remap and model_count > 0
            ) as remapped
        where source_id in (select source_id from current_sources where not is_undeclared)
        union all
        select
            {{ seawall.select_list(definition, {
                "topic": "case when " ~ seawall.is_good_look("latest_tables") ~ " then 'missing' else 'not_checked' end",
                "source_id": "source_id",
                "message": "detail",
            }) }}
        from latest_tables
        where not (is_visible and state = 'present') and source_id in (select source_id from current_sources where not is_undeclared)
        order by 1, 2, 4
    {% endset %}
    {% set rows = seawall.fetch(query) %}
    {% set placed = rows | selectattr("table_name") | list %}
    {% do seawall.run_state().update({"logged_places": dict(zip(placed | map(attribute="source_id"), placed))}) %}
    {% do return(rows) %}
{% endmacro %}


{% macro verdict_of(rows) %}
    {% set pauses, overridden, narrowed, held, paused_keys = {}, {}, [], {}, {} %}
    {% for row in rows if row.topic == "pause" %}
        {% do pauses.setdefault(row.source_id, []).append(row) %}
    {% endfor %}
    {% for row in rows if row.topic == "override" and row.source_id not in pauses %}
        {% do overridden.setdefault(row.source_id, []).append(row) %}
    {% endfor %}
    {# This run acts on what it measured, even where a newer measurement keeps that from opening an event. #}
    {% for failure in seawall.run_state().get("own_failures", []) if failure.source_id not in pauses and failure.source_id not in overridden %}
        {% do pauses.update({failure.source_id: [dict(failure, event_id=none, change_type="gate_failure")]}) %}
    {% endfor %}
    {% if pauses %}
        {% do seawall.start_pauses_at_destinations(pauses) %}
        {% set paused_keys = seawall.sources_by_key(pauses) %}
        {% do seawall.relation_readers(paused_keys) %}
        {% for source_id in pauses if seawall.has_readers_scope(source_id) %}
            {% do narrowed.append(source_id) %}
        {% endfor %}
        {# A source that spares a model must not take one of the three places in its list. #}
        {% set held = seawall.downstream_of(pauses | reject("in", narrowed) | list) %}
        {% for source_id in narrowed %}
            {% for unique_id in seawall.downstream_of([source_id]) %}
                {% do held.setdefault(unique_id, []).append(source_id) %}
                {# A view that passes the table on may be built, and then be read by its bare name. #}
                {% if graph.nodes[unique_id]["config"]["materialized"] == "view" %}
                    {% do paused_keys.setdefault(seawall.node_relation_key(graph.nodes[unique_id]), []).append(source_id) %}
                {% endif %}
            {% endfor %}
        {% endfor %}
    {% endif %}
    {% set remapped = rows | selectattr("topic", "eq", "remap") | map(attribute="source_id") | list %}
    {% set remaps = seawall.read_remaps(remapped) if remapped else {} %}
    {% set held_for_remaps = seawall.held_for_remaps(remaps) if remaps else {} %}
    {% set kinds = [] %}
    {% for unique_id in held | list + held_for_remaps | list if adapter.type() == "postgres" and unique_id in graph.nodes %}
        {% do kinds.append(graph.nodes[unique_id]["config"]["materialized"]) %}
    {% endfor %}
    {% do return({
        "holds_materialized_view": "materialized_view" in kinds,
        "pauses": pauses,
        "overridden": overridden,
        "held": held,
        "paused_keys": paused_keys,
        "narrowed": narrowed,
        "remaps": remaps,
        "held_for_remaps": held_for_remaps,
        "gate_events": rows | selectattr("gate_name") | list,
        "outcomes": [],
        "warnings": rows | selectattr("topic", "in", ["entry", "missing", "not_checked", "undeclared"]) | list,
        "awaits_migration": "migration" in rows | map(attribute="topic"),
    }) %}
{% endmacro %}


{# The first of this check's outcomes, gravest first. Each row carries the totals. #}
{% macro read_outcomes() %}
    {% set query %}
        select
            outcomes.is_new,
            coalesce(outcomes.source_id, ended.source_id) as source_id,
            outcomes.event_id,
            coalesce(outcomes.action, outcomes.resolution) as result,
            case
                when outcomes.is_new
                then {{ seawall.event_summary("outcomes", "kinds.change_type") }}
                else {{ seawall.event_summary("ended", "kinds.change_type") }}
            end as summary,
            sum(case when outcomes.is_new then 1 else 0 end) over () as new_count,
            sum(case when outcomes.is_new then 0 else 1 end) over () as ended_count
        from {{ seawall.scratch_relation("outcomes") }} as outcomes
        left join {{ seawall.log_relations().events }} as ended on not outcomes.is_new and outcomes.event_id = ended.event_id
        inner join
            ({{ seawall.rule_change_kinds() }}) as kinds on coalesce(outcomes.change_kind, ended.change_kind) = kinds.change_kind
        order by case outcomes.action when 'pause_and_alert' then 1 when 'alert_continue' then 2 else 3 end, 2, 5
        limit 20
    {% endset %}
    {% do return(seawall.fetch(query)) %}
{% endmacro %}
