{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.observed_tables(seawall.input("int_seawall__sources"), seawall.input("int_seawall__catalog")) }}
