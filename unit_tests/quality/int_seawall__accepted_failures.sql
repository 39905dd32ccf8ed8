{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.accepted_gate_failures(seawall.input("stg_seawall__events"), seawall.input("stg_seawall__actions")) }}
