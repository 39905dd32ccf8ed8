{{ config(materialized=seawall.internal_materialization()) }}

select
    source_id,
    case when count(pausing_kind) > 0 then 'paused' else 'degraded' end as pipeline_status,
    count(*) as open_events,
    count(pausing_kind) as pausing_events,
    min(case when pausing_kind is not null then detected_at end) as paused_since
from {{ seawall.input("int_seawall__open_events") }}
group by source_id
