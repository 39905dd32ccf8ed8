{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.no_rows(seawall.scan_columns()) }}
