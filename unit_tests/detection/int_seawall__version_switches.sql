{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.version_switches(seawall.input("stg_seawall__sources"), seawall.input("stg_seawall__tables"), seawall.input("stg_seawall__contracts"),
    seawall.input("stg_seawall__contract_fields"), seawall.input("stg_seawall__columns"), "(select max(revision) from " ~ seawall.input("stg_seawall__sources") ~ ")") }}
