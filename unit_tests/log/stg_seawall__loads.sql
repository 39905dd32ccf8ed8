{{ config(materialized=seawall.internal_materialization()) }} {{ seawall.select_from_log("loads") }}
