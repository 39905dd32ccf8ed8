{{ config(materialized="table", enabled=project_name == "seawall") }}

with catalog_tables as ({{ seawall.catalog_tables(seawall.input("int_seawall__catalog")) }})
select *, false as is_skipped
from ({{ seawall.observed_tables(seawall.input("int_seawall__sources"), "catalog_tables") }}) as observed
