{{ config(materialized=seawall.public_materialization()) }}

select
    source_id,
    gate_name,
    mode,
    outcome,
    measured_at,
    detail,
    check_kind,
    column_name,
    layer,
    contract_version,
    unit,
    score,
    low,
    high,
    warn_above,
    measured_value,
    baseline,
    row_count,
    measured_day,
    stand_in_name,
    coalesce(is_quarantining, false) as is_quarantining,
    check_id,
    check_number,
    check_number = max(check_number) over (partition by source_id, layer) as is_latest
from {{ seawall.input("stg_seawall__gate_results") }}
