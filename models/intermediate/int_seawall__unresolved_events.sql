{{ config(materialized=seawall.internal_materialization()) }}

{{ seawall.unresolved_events(seawall.from_log("events"), seawall.from_log("actions"), seawall.input("int_seawall__policies")) }}
