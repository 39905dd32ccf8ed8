{{ config(materialized=seawall.public_materialization()) }}

{{ seawall.version_columns(seawall.input("int_seawall__table_versions"), seawall.input("stg_seawall__columns")) }}
and versions.is_current
