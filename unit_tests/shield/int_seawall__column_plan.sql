{{ config(materialized="table", enabled=project_name == "seawall") }}

with
    plan_events as (
        {{ seawall.plan_events(seawall.input("stg_seawall__events"), seawall.input("stg_seawall__actions")) }}
    )

select *
from
    (
        {{ seawall.column_plan(seawall.input("int_seawall__shield_columns"), seawall.input("int_seawall__shield_fields"), seawall.input("int_seawall__current_remaps"), "plan_events") }}
    ) as column_plan
