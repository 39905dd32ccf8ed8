{# Everything that a check adds to the log is written in one transaction, under the log's lock, so a killed run
   leaves nothing behind and overlapping runs take turns. Returns the verdict. #}
{% macro record_revision(registry) %}
    {% set state = seawall.run_state() %}
    {% set nested_columns = "parent_type text, suffix text, parent_suffix text, field_number integer, data_type text" %}
    {# Before the transaction, which DDL would commit on Snowflake. #}
    {% do run_query(seawall.create_scratch_sql("nested_fields", nested_columns)) %}
    {% do run_query(seawall.create_scratch_sql("outcomes", seawall.outcome_columns())) %}

    {% do seawall.stored_objects() %}

    {% do seawall.begin_transaction() %}
    {% do seawall.lock_log() %}
    {% set head = seawall.log_head() %}
    {% set revision, now = head.revision + 1, seawall.timestamp_literal(state.now) %}
    {% do state.update({"labels": head.labels, "is_first_baseline": head.revision == 0}) %}
    {% if registry.registry_hash != head.registry_hash %}
        {% do seawall.record_registry(state.sources, {"revision": revision, "recorded_at": state.now | string}) %}
        {% do state.check.update({"max_poll_minutes": none}) %}
    {% endif %}
    {% if head.revision > 0 %}
        {# Another job may have seen a newer catalog than the one that this job read, even if it recorded nothing. #}
        {% do state.update({"covered": seawall.sources_in_scope(seawall.checked_sources(true), state.check.max_poll_minutes)}) %}
        {% for statement in ["delete from " ~ seawall.scratch_relation("catalog")] + seawall.read_catalog_sql(state.covered) %}
            {% do run_query(statement) %}
        {% endfor %}
    {% endif %}

    {% do seawall.append_select(
        "tables", "select *, " ~ revision ~ " as revision, " ~ now ~ " as recorded_at from (" ~ seawall.table_changes_sql(revision) ~ ") as changes"
    ) %}
    {% do seawall.record_columns(revision, nested_columns) %}
    {# The revision after one that finds a source undeclared stays free for the command that closes it. #}
    {% set last_revision = [seawall.record_version_switches(revision, now), revision + (1 if state.get("reserves_revision") else 0)] | max %}
    {% do seawall.record_events(revision, now) %}

    {% set verdict = seawall.read_verdict(revision) %}
    {% do seawall.record_pauses(verdict, revision) %}
    {% do seawall.append_rows("checks", [dict(state.check, stage="completed", revision=last_revision, **registry)]) %}
    {% do seawall.commit_transaction() %}
    {% do return(verdict) %}
{% endmacro %}


{# A source's columns are stored once per fingerprint, with a row of its own for each nested field. #}
{% macro record_columns(revision, nested_columns) %}
    {% set log, nested = seawall.log_relations(), seawall.scratch_relation("nested_fields") %}
    {% set unstored %}
        select versions.source_id, versions.fingerprint, catalog.column_name, catalog.column_number, catalog.data_type, catalog.is_nullable
        from {{ log.tables }} as versions
        inner join
            {{ seawall.scratch_relation("catalog") }} as catalog
            on versions.database_name = catalog.database_name
            and versions.schema_name = catalog.schema_name
            and versions.table_name = catalog.table_name
        where
            versions.revision = {{ revision }}
            and versions.state = 'present'
            and versions.is_visible
            and catalog.column_name is not null
            and not exists (
                select 1
                from {{ log.columns }} as logged
                where logged.source_id = versions.source_id and logged.fingerprint = versions.fingerprint
            )
    {% endset %}

    {% set fields = [] %}
    {% set containers = "select distinct data_type from (" ~ unstored ~ ") as unstored where data_type like '%STRUCT(%' or data_type like '%OBJECT(%' or data_type like '%MAP(%'" %}
    {% for row in seawall.fetch(containers) %}
        {% for field in seawall.nested_fields(row.data_type) %}
            {% do fields.append(dict(field, parent_type=local_md5(row.data_type))) %}
        {% endfor %}
    {% endfor %}
    {% do seawall.insert_rows(nested, nested_columns, fields) %}

    {% set with_fields %}
        with unstored as ({{ unstored }})
        select *, cast(null as text) as parent_name
        from unstored
        union all
        select source_id, fingerprint, column_name || suffix, field_number, nested.data_type, true, column_name || parent_suffix
        from unstored
        inner join {{ nested }} as nested on md5(unstored.data_type) = nested.parent_type
    {% endset %}
    {% do seawall.append_select("columns", with_fields) %}
{% endmacro %}


{# The same steps as the models in unit_tests/detection, which exist so that each has unit tests. #}
{% macro record_events(revision, now) %}
    {% set log, outcomes = seawall.log_relations(), seawall.scratch_relation("outcomes") %}
    {% set detection %}
        with
            {{ seawall.open_record_ctes() }},
            compared_tables as ({{ seawall.compared_tables(log.tables, log.sources, "current_sources", revision) }}),
            {% if seawall.run_state().get("ignores_fewer") %}
                last_seen_columns as ({{ seawall.compared_columns("compared_tables", log.columns, "old") }}),
                old_columns as ({{ seawall.last_watched_columns("last_seen_columns", "compared_tables", log.sources, log.tables, log.columns, revision) }}),
            {% else %} old_columns as ({{ seawall.compared_columns("compared_tables", log.columns, "old") }}),
            {% endif %}
            new_columns as ({{ seawall.compared_columns("compared_tables", log.columns, "new") }}),
            known_columns as ({{ seawall.known_columns("old_columns", "open_events", log.columns) }}),
            declared_renames as ({{ seawall.declared_renames(log.contracts, log.contract_fields) }}),
            column_pairs as ({{ seawall.column_pairs("known_columns", "new_columns", "declared_renames") }}),
            column_changes as ({{ seawall.column_changes("column_pairs") }}),
            contract_checks as ({{ seawall.contract_checks("compared_tables", log.contract_fields, "new_columns") }}),
            past_promises as ({{ seawall.past_promises("compared_tables", log.contracts, log.contract_fields) }}),
            all_findings as ({{ seawall.findings("compared_tables", "column_changes", "contract_checks", "past_promises") }}),
            standing_remaps as ({{ seawall.standing_remaps(log.remaps) }}),
            net_findings as ({{ seawall.findings_past_remaps("all_findings", "column_pairs", "standing_remaps") }}),
            outcomes as ({{ seawall.outcomes("compared_tables", "net_findings", "column_pairs", "open_events", "source_policies", revision, now) }})
        select *
        from outcomes
        union all
        {{ seawall.remap_moves_as_outcomes("standing_remaps", "column_pairs") }}
    {% endset %}
    {% do seawall.insert_select(outcomes, seawall.outcome_columns(), detection) %}
    {% do seawall.append_outcomes(now) %}
    {% do seawall.record_remaps(outcomes, now) %}
{% endmacro %}


{% macro append_outcomes(now) %}
    {% set outcomes = seawall.scratch_relation("outcomes") %}
    {% do seawall.append_select("events", "select * from " ~ outcomes ~ " where is_new") %}
    {% set resolutions %}
        select event_id, 'resolve' as action, resolution, {{ now }} as acted_at, 'seawall' as acted_by, cast(null as text) as note
        from {{ outcomes }}
        where resolution is not null
    {% endset %}
    {% do seawall.append_select("actions", resolutions) %}
{% endmacro %}
