{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.known_columns(seawall.input("int_seawall__old_columns"), seawall.input("int_seawall__open_events"), seawall.input("stg_seawall__columns")) }}
