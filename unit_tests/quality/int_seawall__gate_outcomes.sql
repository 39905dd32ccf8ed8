{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.gate_outcomes(seawall.input("int_seawall__gate_verdicts"), seawall.input("stg_seawall__gate_results"), seawall.input("int_seawall__open_events"),
    seawall.input("int_seawall__accepted_failures"), seawall.input("int_seawall__sources"), 9, "cast(null as timestamp)") }}
