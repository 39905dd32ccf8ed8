{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.gate_verdicts(seawall.input("int_seawall__measurements"), seawall.input("int_seawall__gate_baselines")) }}
