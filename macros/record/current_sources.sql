{# A log table's rows with their `recency`: 1 for each source's newest, 2 for the one before it. #}
{% macro by_recency(log_table, key="source_id", order="revision desc") %}
    select *, row_number() over (partition by {{ key }} order by {{ order }}) as recency
    from {{ log_table }} as logged
{% endmacro %}


{# A query for the newest rows alone, to which a caller may add conditions. #}
{% macro newest(log_table, key="source_id", order="revision desc") %}
    select * from ({{ seawall.by_recency(log_table, key, order) }}) as ranked where recency = 1
{% endmacro %}


{# The registry today, with defaults filled in. #}
{% macro current_sources(logged_sources, logged_contracts) %}
    {% set copied = [
        "database_name", "schema_name", "table_name", "external_location", "is_registered", "owner", "pipeline_owner",
        "contact", "pipeline", "destination", "runbook", "drift_policy", "notify", "ignore_columns", "ignore_pattern",
        "other_contract_id", "problems", "notice", "kept_pauses",
    ] %}
    select
        entries.source_id,
        entries.defined_in,
        entries.contract_id,
        {{ (copied + seawall.specific_rule_keys()) | join(", ") }},
        coalesce(entries.is_undeclared, false) as is_undeclared,
        tiers.slo_tier,
        tiers.slo_minutes,
        coalesce(entries.kind, 'internal') as kind,
        coalesce(entries.poll_minutes, tiers.poll_minutes) as poll_minutes,
        coalesce(entries.migrate_destination, false) as migrate_destination,
        contracts.contract_version,
        contracts.allows_additional_fields,
        contracts.adopted_events,
        entries.recorded_at as updated_at
    from
        ({{ seawall.newest(logged_sources) }}) as entries
        {{ seawall.left_join() }} ({{ seawall.rule_tiers() }}) as tiers
        on coalesce(entries.slo_tier, case when entries.problems is null then 3 else 1 end) = tiers.slo_tier
        {{ seawall.left_join() }} {{ logged_contracts }} as contracts
        on entries.contract_id = contracts.contract_id
        {{ seawall.where_joined("entries.is_watched") }}
{% endmacro %}
