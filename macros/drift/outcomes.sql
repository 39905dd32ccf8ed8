{% macro outcome_columns() %}
    {% do return(seawall.log_tables()["events"] ~ ", is_new boolean, resolution text") %}
{% endmacro %}


{# What a check adds to the record: the events to open (is_new), and the resolution of each event that ends. #}
{% macro outcomes(work, compared, findings, pairs, open_events, policies, revision, now) %}
    {% call seawall.step(work, "typed_findings") %}
        select findings.*, kinds.change_type, kinds.change_class
        from {{ findings }} as findings
        inner join ({{ seawall.rule_change_kinds() }}) as kinds on findings.change_kind = kinds.change_kind
    {% endcall %}

    {# The open events that this check can speak of. #}
    {% call seawall.step(work, "existing") %}
            select
                open_events.*,
                {{ seawall.event_key("open_events") }} as column_key,
                compared.state = 'unwatched' as is_unwatched,
                compared.contract_version is not null
                and compared.contract_version
                is distinct from open_events.contract_version as has_new_contract_version,
                compared.contract_id is distinct from compared.previous_contract_id as has_contract_edit,
                compared.adopted_events like '%' || substr(open_events.event_id, 1, 8) || '%' as is_adopted
            from {{ open_events }} as open_events
            inner join {{ compared }} as compared on open_events.source_id = compared.source_id
            {# What this check ignores, or has no contract for, it did not look at. #}
            where
                compared.state = 'unwatched'
                or (
                    open_events.gate_name is null
                    and not coalesce(open_events.is_hidden, false)
                    and
                    not {{ seawall.matches_pattern("lower(open_events.column_name)", "compared.ignore_pattern") }}
                    and
                    not {{ seawall.matches_pattern("lower(open_events.old_column_name)", "compared.ignore_pattern") }}
                    and (open_events.change_type <> 'contract_mismatch' or compared.contract_id is not null)
                )
    {% endcall %}

    {# A further change to a column opens all of its events anew. An id follows from what it is about, so jobs that race agree. #}
    {% set subject = "source_id || ':' || " ~ seawall.text_of(revision) ~ " || ':' || column_key || ':' || change_kind || coalesce(column_name, '')" %}
    {% call seawall.step(work, "opening") %}
        select *, substr({{ seawall.dialect("md5", subject) }}, 1, 16) as event_id
        from (
            select *, max(case when is_fresh then 1 else 0 end) over (partition by source_id, column_key) as is_moved
            from {{ work.typed_findings }}
            where not is_described
        ) as undescribed
        where is_moved = 1
    {% endcall %}

    {% call seawall.step(work, "successions") %}
            select existing.*, opening.event_id as successor_id
            from {{ work.existing }} as existing
            inner join
                {{ work.opening }} as opening on existing.source_id = opening.source_id and existing.column_key = opening.column_key
            where
                not existing.is_unwatched
                and (
                    existing.change_type = opening.change_type
                    or existing.change_type
                    in ('column_drop', 'table_drop', 'access_lost', 'contract_mismatch')
                    or opening.change_type = 'column_drop'
                )

            union all

            {# A table that comes back broken is still the same incident. #}
            select existing.*, opening.event_id
            from {{ work.existing }} as existing
            inner join {{ work.opening }} as opening on existing.source_id = opening.source_id
            where
                existing.change_type = 'table_drop'
                and opening.column_key <> 'table'
                and opening.change_class = 'breaking'
    {% endcall %}

    {% do seawall.step(work, "endings", seawall.endings(work.existing, work.successions, work.typed_findings, pairs)) %}

    {% call seawall.step(work, "outcomes") %}
        with inheritance as (
            select
                successor_id,
                min(event_id) as supersedes_event_id,
                min(detected_at) as detected_at,
                min(last_unchanged_at) as last_unchanged_at,
                min(pausing_kind) as pausing_kind,
                min(case when change_type = 'column_reorder' then old_fingerprint end) as old_fingerprint
            from {{ work.successions }}
            group by successor_id
        )

        {% set keeps_pause = "inheritance.pausing_kind is not null and policies.action <> 'pause_and_alert'" %}
        {% set action = "case when " ~ keeps_pause ~ " then 'pause_and_alert' else policies.action end" %}
        {% set hint = seawall.first_rule([
            ("opening.column_name is not null and compared.detail like 'its files differ%'",
                "coalesce(opening.hint || ' ', '') || 'I' || substr(compared.detail, 2) || " ~ seawall.literal(seawall.warehouse().mixed_files_note)),
            ("true", "opening.hint"),
        ]) %}
        {% set awaits_destination = "coalesce(compared.migrate_destination and " ~ seawall.changes_destination("opening") ~ ", false)" %}
    select
        {{ seawall.select_list(
            seawall.outcome_columns(),
            {
                "revision": revision,
                "recorded_at": now,
                "slo_tier": "compared.slo_tier",
                "inherited_kind": "inheritance.pausing_kind",
                "old_fingerprint": "coalesce(inheritance.old_fingerprint, compared.old_fingerprint)",
                "hint": hint,
                "action": action,
                "policy_rule": "case when " ~ keeps_pause ~ " then 'pause kept from the superseded event' else policies.policy_rule end",
                "contract_version": "compared.contract_version",
                "detected_at": "coalesce(inheritance.detected_at, " ~ now ~ ")",
                "last_unchanged_at": "case when inheritance.successor_id is null then compared.last_unchanged_at else inheritance.last_unchanged_at end",
                "supersedes_event_id": "inheritance.supersedes_event_id",
                "is_new": "true",
                "resolution": "case when " ~ action ~ " = 'auto_migrate' and not " ~ awaits_destination ~ " then 'auto_migrated' end",
            },
            "opening",
            ["event_id", "is_contract_violation"] + seawall.parse_columns(seawall.change_columns()) | list,
        ) }}
    from {{ work.opening }} as opening
    inner join {{ compared }} as compared on opening.source_id = compared.source_id
    inner join
        {{ policies }} as policies
        on opening.source_id = policies.source_id
        and opening.change_kind = policies.change_kind
    left join inheritance on opening.event_id = inheritance.successor_id

    union all

    select distinct {{ seawall.select_list(seawall.outcome_columns(), {"is_new": "false"}, "endings", ["event_id", "resolution"]) }}
    from {{ work.endings }} as endings
    where resolution is not null
    {% endcall %}
{% endmacro %}


{# Appends the new events of outcomes(), and then the resolutions. #}
{% macro append_outcomes(work, write, now) %}
    {% set resolutions %}
        select event_id, 'resolve' as action, resolution, {{ now }} as acted_at, 'seawall' as acted_by, {{ seawall.literal(none) }} as note
        from {{ work.outcomes }}
        where resolution is not null
    {% endset %}
    {% do work.statements.append(seawall.append_sql("events", "select * from " ~ work.outcomes ~ " where is_new", write)) %}
    {% do work.statements.append(seawall.append_sql("actions", resolutions, write)) %}
{% endmacro %}
