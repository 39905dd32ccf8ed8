{# The log's format. Rows are only ever appended. `revision` numbers the checks that recorded something, and
   orders the log without trusting any clock. A change here needs a step in log_migrations(). #}
{% macro log_tables() %}
    {% do return({
        "format": "format_version integer, applied_at timestamp",
        "checks": "check_id text, check_number integer, stage text, checked_at timestamp, revision integer,
            registry_hash text, project_name text, target_name text, target_schema text, model_relations text",
        "sources": "revision integer, recorded_at timestamp, source_id text, entry_hash text, is_watched boolean,
            database_name text, schema_name text, table_name text, external_location text, defined_in text,
            is_registered boolean, slo_tier integer, kind text, owner text, pipeline_owner text, contact text,
            pipeline text, destination text, runbook text, drift_policy text, on_column_add text,
            on_column_rename text, on_column_drop text, on_type_change text, on_type_widen text,
            on_nullability_change text, on_column_reorder text, on_table_drop text, poll_minutes float,
            notify text, ignore_columns text, ignore_pattern text, migrate_destination boolean,
            contract_id text, problems text, notice text",
        "contracts": "revision integer, recorded_at timestamp, contract_id text, source_id text,
            contract_version text, version_key text, allows_additional_fields boolean, defined_in text",
        "contract_fields": "contract_id text, field_name text, parent_name text, field_number integer,
            data_type text, is_nullable boolean, description text",
        "tables": "revision integer, recorded_at timestamp, source_id text, state text, is_visible boolean,
            detail text, database_name text, schema_name text, table_name text, table_identity text,
            fingerprint text, last_checked_at timestamp",
        "columns": "source_id text, fingerprint text, column_name text, parent_name text, column_number integer,
            data_type text, is_nullable boolean",
        "events": "revision integer, recorded_at timestamp, event_id text, source_id text, slo_tier integer,
            change_kind text, inherited_kind text, column_name text, parent_name text, old_column_name text,
            partner_name text, old_type text, new_type text, old_is_nullable boolean, new_is_nullable boolean,
            old_fingerprint text, hint text, action text, policy_rule text, contract_version text,
            is_contract_violation boolean, detected_at timestamp, last_unchanged_at timestamp,
            supersedes_event_id text",
        "actions": "event_id text, action text, resolution text, acted_at timestamp, acted_by text, note text",
        "pauses": "revision integer, source_id text, model_count integer, models text, serving_views text",
    }) %}
{% endmacro %}
