{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.current_remaps(seawall.input("stg_seawall__remaps")) }}
