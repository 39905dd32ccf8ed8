{{ config(materialized="table", enabled=project_name == "seawall") }}

{% set revision = "(select max(revision) from " ~ seawall.input("stg_seawall__checks") ~ ")" %}
{{ seawall.compared_tables(seawall.input("stg_seawall__tables"), seawall.input("stg_seawall__sources"), seawall.input("int_seawall__sources"), revision) }}
