{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.compared_columns(seawall.input("int_seawall__compared_tables"), seawall.input("stg_seawall__columns"), "new") }}
