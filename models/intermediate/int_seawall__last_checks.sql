{{ config(materialized=seawall.internal_materialization()) }}

{{ seawall.last_checks(seawall.input("int_seawall__sources"), seawall.from_log("checks")) }}
