{{ config(materialized=seawall.internal_materialization()) }}

{{ seawall.latest_migrations(seawall.from_log("migrations")) }}
