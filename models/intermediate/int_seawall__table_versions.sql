{{ config(materialized=seawall.internal_materialization()) }}

with
    observed as (
        select
            *,
            lag(fingerprint) over (partition by source_id order by revision) as previous_fingerprint,
            last_value(state) over (
                partition by source_id
                order by revision
                rows between unbounded preceding and unbounded following
            ) as latest_state
        from {{ seawall.from_log("tables") }} as logged
    )

select
    source_id,
    row_number() over (partition by source_id order by revision) as table_version,
    fingerprint,
    recorded_at as captured_at,
    database_name,
    schema_name,
    table_name,
    row_number() over (partition by source_id order by revision desc) = 1
    and latest_state in ('present', 'no_access') as is_current
from observed
where fingerprint is not null and fingerprint is distinct from previous_fingerprint
