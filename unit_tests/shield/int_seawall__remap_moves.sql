{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.remap_moves(seawall.input("int_seawall__standing_remaps"), seawall.input("int_seawall__column_pairs")) }}
