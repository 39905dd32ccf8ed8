{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.gate_baselines(seawall.input("int_seawall__measurements"), seawall.input("stg_seawall__gate_results"), seawall.input("int_seawall__gate_values"), seawall.input("int_seawall__accepted_failures")) }}
