{% macro outcome_columns() %}
    {% do return(seawall.log_tables()["events"] ~ ", is_new boolean, resolution text") %}
{% endmacro %}


{# What a check adds to the record: the events to open (is_new), and the resolution of each event that ends. #}
{% macro outcomes(compared, findings, pairs, open_events, policies, revision, now) %}
    with
        typed_findings as (
            select findings.*, kinds.change_type, kinds.change_class
            from {{ findings }} as findings
            inner join
                ({{ seawall.rule_change_kinds() }}) as kinds on findings.change_kind = kinds.change_kind
        ),

        standing as (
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
                    and
                    not {{ seawall.matches_pattern("lower(open_events.column_name)", "compared.ignore_pattern") }}
                    and
                    not {{ seawall.matches_pattern("lower(open_events.old_column_name)", "compared.ignore_pattern") }}
                    and (open_events.change_type <> 'contract_mismatch' or compared.contract_id is not null)
                )
        ),

        {# A further change to a column opens all of its events anew. #}
        opening as (
            select
                *,
                substr(
                    md5(
                        source_id
                        || ':'
                        || cast({{ revision }} as text)
                        || ':'
                        || column_key
                        || ':'
                        || change_kind
                        || coalesce(column_name, '')
                    ),
                    1,
                    16
                ) as event_id
            from
                (
                    select
                        *,
                        max(case when is_fresh then 1 else 0 end) over (
                            partition by source_id, column_key
                        ) as is_moved
                    from typed_findings
                    where not is_described
                ) as undescribed
            where is_moved = 1
        ),

        successions as (
            select standing.*, opening.event_id as successor_id
            from standing
            inner join
                opening on standing.source_id = opening.source_id and standing.column_key = opening.column_key
            where
                not standing.is_unwatched
                and (
                    standing.change_type = opening.change_type
                    or standing.change_type
                    in ('column_drop', 'table_drop', 'access_lost', 'contract_mismatch')
                    or opening.change_type = 'column_drop'
                )

            union all

            {# A table that comes back broken is still the same incident. #}
            select standing.*, opening.event_id
            from standing
            inner join opening on standing.source_id = opening.source_id
            where
                standing.change_type = 'table_drop'
                and opening.column_key <> 'table'
                and opening.change_class = 'breaking'
        ),

        inheritance as (
            select
                successor_id,
                min(event_id) as supersedes_event_id,
                min(detected_at) as detected_at,
                min(last_unchanged_at) as last_unchanged_at,
                min(pausing_kind) as pausing_kind,
                min(case when change_type = 'column_reorder' then old_fingerprint end) as old_fingerprint
            from successions
            group by successor_id
        ),

        endings as (
            select
                standing.event_id,
                case
                    when standing.is_unwatched
                    then 'unwatched'
                    when superseded.event_id is not null
                    then 'superseded'
                    when same.source_id is not null
                    then
                        case
                            when
                                standing.has_new_contract_version
                                and (
                                    same.is_described
                                    or (standing.is_adopted and not same.is_contract_violation)
                                    or (
                                        standing.is_contract_violation
                                        and not same.is_contract_violation
                                        and standing.column_name is not null
                                    )
                                    or (standing.change_type = 'column_drop' and same.is_contract_exact)
                                )
                            then 'contract_updated'
                            when same.is_described and same.is_fresh
                            then 'reverted'
                        end
                    {# A field of a struct that is gone or replaced was not looked at. #}
                    when standing.parent_name is not null and pairs.column_key is null
                    then null
                    when standing.change_type = 'access_lost'
                    then 'recovered'
                    when standing.change_type = 'contract_mismatch' and standing.has_contract_edit
                    then 'contract_updated'
                    when standing.has_new_contract_version and described.source_id is not null
                    then 'contract_updated'
                    else 'reverted'
                end as resolution
            from standing
            left join
                (select distinct event_id from successions) as superseded
                on standing.event_id = superseded.event_id
            left join
                typed_findings as same
                on standing.source_id = same.source_id
                and standing.column_key = same.column_key
                and standing.change_type = same.change_type
            left join
                (select distinct source_id, column_key from typed_findings where is_described) as described
                on standing.source_id = described.source_id
                and standing.column_key = described.column_key
            left join
                {{ pairs }} as pairs
                on standing.source_id = pairs.source_id
                and standing.column_key = pairs.column_key
        )

        {% set keeps_pause = "inheritance.pausing_kind is not null and policies.action <> 'pause_and_alert'" %}
        {% set action = "case when " ~ keeps_pause ~ " then 'pause_and_alert' else policies.action end" %}
        {% set hint %}
            case
                when opening.column_name is not null and compared.detail like 'its files differ%'
                then
                    coalesce(opening.hint || ' ', '') || 'I' || substr(compared.detail, 2)
                    || '. Rewrite them or read them with union_by_name, or DuckDB casts them all to the types of the first.'
                else opening.hint
            end
        {% endset %}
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
    from opening
    inner join {{ compared }} as compared on opening.source_id = compared.source_id
    inner join
        {{ policies }} as policies
        on opening.source_id = policies.source_id
        and opening.change_kind = policies.change_kind
    left join inheritance on opening.event_id = inheritance.successor_id

    union all

    select distinct
        {{ seawall.select_list(seawall.outcome_columns(), {"is_new": "false"}, "endings", ["event_id", "resolution"]) }}
    from endings
    where resolution is not null
{% endmacro %}
