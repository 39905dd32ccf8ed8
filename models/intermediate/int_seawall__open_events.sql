{{ config(materialized=seawall.internal_materialization()) }}

{{ seawall.open_events(seawall.long_log("events"), seawall.long_log("actions"), seawall.input("int_seawall__policies")) }}
