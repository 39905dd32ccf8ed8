{{ config(materialized=seawall.internal_materialization()) }}

{% set now = "(select now_at from " ~ seawall.input("int_seawall__clock") ~ ")" %}
with
    overrides as ({{ seawall.latest_overrides(seawall.from_log("overrides")) }}),

    open_events as (
        select
            events.source_id,
            events.detected_at,
            events.pausing_kind,
            {{ seawall.override_covers("overrides", "events") }} as is_covered,
            overrides.ends_at
        from
            {{ seawall.input("int_seawall__unresolved_events") }} as events
            {{ seawall.left_join() }} overrides on events.source_id = overrides.source_id
            {{ seawall.where_joined("events.source_id is not null") }}
    ),

    affected as (
        select
            source_id,
            count(*) as open_events,
            count(pausing_kind) as pausing_events,
            min(case when pausing_kind is not null then detected_at end) as paused_since,
            case
                when
                    count(pausing_kind) > 0
                    and count(pausing_kind) = count(case when is_covered then pausing_kind end)
                then max(ends_at)
            end as pause_lifted_until
        from open_events
        group by source_id
    )

select
    coalesce(affected.source_id, overrides.source_id) as source_id,
    case
        when affected.source_id is null
        then 'running'
        when pausing_events = 0 or {{ seawall.override_runs("pause_lifted_until", now) }}
        then 'degraded'
        else 'paused'
    end as pipeline_status,
    open_events,
    pausing_events,
    paused_since,
    pause_lifted_until,
    overrides.acted_by as override_by,
    overrides.reason as override_reason,
    overrides.started_at as override_started_at,
    overrides.ends_at as override_until,
    overrides.ended_by as override_ended_by
from affected
full outer join overrides on affected.source_id = overrides.source_id
