{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.standing_remaps(seawall.input("stg_seawall__remaps")) }}
