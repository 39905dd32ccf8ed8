{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.column_changes(seawall.input("int_seawall__column_pairs")) }}
