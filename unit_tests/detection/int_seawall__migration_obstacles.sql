{{ config(materialized="table", enabled=project_name == "seawall") }}

{# The hook fills a temporary table of this shape. #}
{{ seawall.no_rows(seawall.migration_obstacle_columns()) }}
