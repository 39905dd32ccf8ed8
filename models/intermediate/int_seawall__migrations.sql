{{ config(materialized=seawall.internal_materialization()) }}

{{ seawall.latest_migrations(seawall.input("stg_seawall__migrations")) }}
