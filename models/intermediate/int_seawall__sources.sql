{{ config(materialized=seawall.internal_materialization()) }}

{{ seawall.current_sources(seawall.from_log("sources"), seawall.from_log("contracts")) }}
