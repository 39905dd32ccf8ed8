{{ config(materialized=seawall.internal_materialization()) }}

{{ seawall.current_sources(seawall.input("stg_seawall__sources"), seawall.input("stg_seawall__contracts")) }}
