{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.no_rows(seawall.hidden_change_columns()) }}
