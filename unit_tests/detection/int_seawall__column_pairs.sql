{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.column_pairs(seawall.input("int_seawall__known_columns"), seawall.input("int_seawall__new_columns"), seawall.input("int_seawall__declared_renames")) }}
