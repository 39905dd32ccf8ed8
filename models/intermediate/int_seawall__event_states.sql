{{ config(materialized=seawall.internal_materialization()) }}

{{ seawall.event_states(seawall.from_log("events"), seawall.from_log("actions")) }}
