{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.no_rows(seawall.log_tables()["gate_values"]) }}
