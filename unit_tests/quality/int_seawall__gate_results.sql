{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.gate_results(seawall.input("int_seawall__measurements"), seawall.input("int_seawall__gate_baselines")) }}
