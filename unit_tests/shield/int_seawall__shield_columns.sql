{{ config(materialized="table", enabled=project_name == "seawall") }}

{# The live columns, which seawall.source() takes from the log or the catalog. #}
{{ seawall.no_rows("source_id text, column_name text, column_number integer") }}
