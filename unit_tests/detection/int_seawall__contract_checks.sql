{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.contract_checks(seawall.input("int_seawall__compared_tables"), seawall.input("stg_seawall__contract_fields"), seawall.input("int_seawall__new_columns")) }}
