{{ config(materialized="table", enabled=project_name == "seawall") }}

{% set results = "(" ~ seawall.results_with_history(seawall.input("int_seawall__gate_results"), seawall.input("stg_seawall__gate_results"), seawall.input("int_seawall__accepted_failures")) ~ ")" %}
{{ seawall.gate_outcomes(results, seawall.input("stg_seawall__gate_results"), seawall.input("int_seawall__open_events"), seawall.input("int_seawall__sources"), 9, "cast(null as timestamp)") }}
