{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.last_watched_columns(
    seawall.input("int_seawall__old_columns"), seawall.input("int_seawall__compared_tables"), seawall.input("stg_seawall__sources"),
    seawall.input("stg_seawall__tables"), seawall.input("stg_seawall__columns"), 10
) }}
