{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.findings(seawall.input("int_seawall__compared_tables"), seawall.input("int_seawall__column_changes"), seawall.input("int_seawall__contract_checks"), seawall.input("int_seawall__past_promises")) }}
