{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.new_table_versions(seawall.input("int_seawall__observed_tables"), seawall.input("stg_seawall__tables"), seawall.input("int_seawall__last_checks")) }}
