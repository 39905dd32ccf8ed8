{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.remap_moves(seawall.input("int_seawall__current_remaps"), seawall.input("int_seawall__column_pairs")) }}
