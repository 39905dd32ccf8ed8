{{ config(materialized=seawall.public_materialization()) }}

select
    events.event_id,
    events.source_id,
    events.slo_tier,
    events.change_type,
    events.change_class,
    events.column_name,
    events.old_column_name,
    events.old_type,
    events.new_type,
    events.rename_confidence,
    events.action,
    events.is_contract_violation,
    events.detected_at,
    events.acknowledged_at,
    events.resolved_at,
    events.resolution,
    events.ttr_minutes,
    events.status,
    events.pipeline_status,
    events.summary,
    events.hint,
    events.slo_due_at,
    events.is_slo_breached,
    sources.owner,
    sources.pipeline_owner,
    sources.contact,
    sources.runbook,
    events.status = 'open' or events.is_pausing as needs_attention
from {{ seawall.input("drift_events") }} as events
left join {{ seawall.input("int_seawall__sources") }} as sources on events.source_id = sources.source_id
cross join {{ seawall.input("int_seawall__clock") }} as clock
where
    events.slo_tier in (1, 2)
    and (
        events.status <> 'resolved'
        or events.detected_at >= {{ seawall.add_minutes("clock.now_at", "-7 * 1440") }}
    )
