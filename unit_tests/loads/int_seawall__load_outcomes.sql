{{ config(materialized="table", enabled=project_name == "seawall") }}

{% set sources = seawall.input("int_seawall__sources") %}
{% set promises = "(" ~ seawall.promised_paths(sources, seawall.input("stg_seawall__contracts"), seawall.input("stg_seawall__contract_fields")) ~ ")" %}
{{ seawall.load_outcomes(
    seawall.input("int_seawall__hidden_changes"), seawall.input("stg_seawall__events"), seawall.input("int_seawall__open_events"), sources,
    seawall.input("int_seawall__policies"), promises, 9, "cast(null as timestamp)"
) }}
