{# Compares the catalog that start_check() read with the log, records what changed, and tells the gate. #}
{% macro finish_check() %}
    {% set state = seawall.run_state() %}
    {% set registry = state.registry %}
    {% do seawall.record_pins() if seawall.may_have_pins() %}

    {% set is_quiet = registry.registry_hash == state.head.registry_hash and not seawall.has_table_changes() %}
    {% set rows = seawall.verdict_rows() if is_quiet else none %}
    {% do seawall.commit_transaction() if adapter.type() == "postgres" and registry.registry_hash == state.head.registry_hash %}
    {% set verdict = seawall.verdict_of(rows) if is_quiet else none %}
    {% if is_quiet and not ((verdict.narrowed or verdict.remaps) and seawall.has_reach_changed(verdict)) %}
        {% do seawall.append_rows("checks", [dict(state.check, stage="completed")]) %}
        {% do seawall.commit_statement() %}
    {% else %} {% set verdict = seawall.record_revision(registry) %}
    {% endif %}
    {% do seawall.migrate_destinations(verdict) if verdict.awaits_migration %}
    {% do state.update({"verdict": verdict}) %}
    {% set has_gates = verdict.gate_events or seawall.sources_with_gates() %}
    {# A gate that fails pauses its source inside a transaction, where this could not be read. #}
    {% do seawall.stored_objects() if has_gates %}
    {% do verdict.update({"gate_results": seawall.check_quality("raw") if has_gates else []}) %}
    {% if state.check.is_build and (verdict.pauses or verdict.remaps or state.unread or state.get("unmeasured") or "sieves" in state) %}
        {% do seawall.gate_rendered_hooks() %}
    {% endif %}
    {% do seawall.announce(verdict) %}
{% endmacro %}


{# The table versions that this check adds. Without the `revision` that records them, they can only be counted. #}
{% macro table_changes_sql(revision=none) %}
    {% set log = seawall.log_relations() %}
    {% set limit = seawall.run_state().check.max_poll_minutes %}
    {% set unread = "source_id in (" ~ seawall.literal_list(seawall.run_state().unread | map(attribute="source_id") | list or [""]) ~ ")" %}
    {# A poll runs none of the project's hooks, so it lacks what they attach. #}
    {% set may_lack_schemas = flags.WHICH == "run-operation" and not seawall.is_auto_detecting() %}
    {% set is_covered = "true" if limit is none else "source_id in (" ~ seawall.scope_sql(limit) ~ ")" %}
    with
        watched as (
            select *
            from ({{ seawall.by_recency(log.sources) }}) as entries
            where recency = 1 and is_watched and {{ is_covered }}
        ),
        covered_tables as (select * from {{ log.tables }} where {{ is_covered }}),
        {% if revision %}
            {# Earlier checks covered a source by the poll interval that it had then. #}
            earlier_entries as (select * from {{ log.sources }} where revision < {{ revision }}),
            earlier_sources as ({{ seawall.current_sources("earlier_entries", log.contracts) }}),
            last_checks as ({{ seawall.last_checks("earlier_sources", log.checks) }}),
        {% else %}
            last_checks as (select cast(null as text) as source_id, cast(null as timestamp) as completed_at),
        {% endif %}
        looked_for as (select * from watched where not {{ unread }}),
        found_tables as ({{ seawall.observed_tables("looked_for", seawall.scratch_relation("catalog")) }}),
        observed_tables as (
            select *, {{ "not is_visible" if may_lack_schemas else "false" }} as is_skipped
            from found_tables
            union all
            select source_id, false, null, 'no longer declared', null, null, null, null, null, true
            from watched
            where {{ unread }}
        ),
        table_changes as (
            {{ seawall.new_table_versions("observed_tables", "covered_tables", "last_checks") }}
        )
    select *
    from table_changes
{% endmacro %}


{% macro has_table_changes() %}
    {# The planner's settings last only as long as a transaction. #}
    {% if adapter.type() == "postgres" %} {% do seawall.begin_transaction() %} {% endif %}
    {% do return(seawall.fetch("select count(*) as changes from (" ~ seawall.table_changes_sql() ~ ") as changes")[0].changes > 0) %}
{% endmacro %}
