{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.past_promises(seawall.input("int_seawall__compared_tables"), seawall.input("stg_seawall__contracts"), seawall.input("stg_seawall__contract_fields")) }}
