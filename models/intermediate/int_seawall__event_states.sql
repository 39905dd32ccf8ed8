{{ config(materialized=seawall.internal_materialization()) }}

{{ seawall.event_states(seawall.input("stg_seawall__events"), seawall.input("stg_seawall__actions"), seawall.input("int_seawall__policies")) }}
