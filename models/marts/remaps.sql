{{ config(materialized=seawall.public_materialization()) }}

with
    live_columns as (
        {{ seawall.version_columns(seawall.input("int_seawall__table_versions"), seawall.input("stg_seawall__columns")) }}
        and versions.is_current
    )

select source_id, old_name, new_name, event_id, remapped_at, remapped_by
from
    (
        {{ seawall.remaps_in_force(seawall.input("stg_seawall__remaps"), "live_columns", seawall.input("int_seawall__open_events")) }}
    ) as in_force
