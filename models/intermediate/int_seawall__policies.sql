{{ config(materialized=seawall.internal_materialization()) }}

{{ seawall.policies(seawall.input("int_seawall__sources")) }}
