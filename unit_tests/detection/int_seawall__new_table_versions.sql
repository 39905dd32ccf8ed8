{{ config(materialized="table", enabled=project_name == "seawall") }}

{% set latest = "(" ~ seawall.newest(seawall.input("stg_seawall__tables")) ~ " and state <> 'unwatched')" %}
{{ seawall.new_table_versions(seawall.input("int_seawall__observed_tables"), latest, seawall.input("int_seawall__last_checks")) }}
