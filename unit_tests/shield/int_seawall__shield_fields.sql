{{ config(materialized="table", enabled=project_name == "seawall") }}

{# The fields in force, which seawall.source() takes from the log or the project. #}
{{ seawall.no_rows("source_id text, field_name text, field_number integer, renamed_from text") }}
