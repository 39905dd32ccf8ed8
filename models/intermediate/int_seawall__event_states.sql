{{ config(materialized=seawall.internal_materialization()) }}

{{ seawall.event_states(seawall.long_log("events"), seawall.long_log("actions"), seawall.input("int_seawall__policies")) }}
