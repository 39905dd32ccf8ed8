{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.migration_plan(seawall.input("int_seawall__wanted_migrations"), seawall.input("int_seawall__catalog"), seawall.input("int_seawall__migration_obstacles")) }}
