{{ config(materialized=seawall.public_materialization()) }}

with
    timed_events as (
        select
            events.*,
            case
                when tiers.slo_minutes is not null
                then {{ seawall.add_minutes("events.detected_at", "tiers.slo_minutes") }}
                else
                    {# The end of the next business day: Monday's, from Friday to Sunday. #}
                    {% set days = "case " ~ seawall.iso_weekday("events.detected_at") ~ " when 5 then 4 when 6 then 3 else 2 end" %}
                    {{ seawall.add_minutes("date_trunc('day', events.detected_at)", "1440 * " ~ days) }}
            end as slo_due_at
        from {{ seawall.input("int_seawall__event_states") }} as events
        inner join ({{ seawall.rule_tiers() }}) as tiers on events.slo_tier = tiers.slo_tier
    )

select
    events.event_id,
    events.source_id,
    slo_tier,
    change_type,
    change_class,
    column_name,
    old_column_name,
    old_type,
    new_type,
    case
        change_kind when 'certain_rename' then 'certain' when 'likely_rename' then 'likely'
    end as rename_confidence,
    action,
    is_contract_violation,
    detected_at,
    acknowledged_at,
    resolved_at,
    resolution,
    {{ seawall.minutes_between("detected_at", "resolved_at") }} as ttr_minutes,
    status,
    coalesce(source_states.pipeline_status, 'running') as pipeline_status,
    summary,
    hint,
    old_is_nullable,
    new_is_nullable,
    policy_rule,
    contract_version,
    pausing_kind is not null as is_pausing,
    acknowledged_by,
    acknowledged_note,
    resolved_by,
    resolved_note,
    {{ seawall.minutes_between("detected_at", "acknowledged_at") }} as tta_minutes,
    last_unchanged_at,
    {{ seawall.minutes_between("last_unchanged_at", "detected_at") }} as max_ttd_minutes,
    slo_due_at,
    {{ seawall.minutes_between("detected_at", "slo_due_at") }} as slo_minutes,
    coalesce(resolved_at, clock.now_at) > slo_due_at as is_slo_breached,
    coalesce(resolution not in ('auto_migrated', 'superseded', 'unwatched'), false) as counts_toward_mttr,
    supersedes_event_id,
    gate_name,
    recorded_at,
    source_states.pause_lifted_until,
    migrations.migration_statement,
    case when resolved_at is null then migrations.migration_problem end as migration_problem
from timed_events as events
left join
    {{ seawall.input("int_seawall__migrations") }} as migrations on events.event_id = migrations.event_id
left join
    {{ seawall.input("int_seawall__source_states") }} as source_states
    on events.source_id = source_states.source_id
cross join {{ seawall.input("int_seawall__clock") }} as clock
