{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.declared_renames(seawall.input("stg_seawall__contracts"), seawall.input("stg_seawall__contract_fields")) }}
