{{ config(materialized="table", enabled=project_name == "seawall") }}

select *, false as is_skipped
from
    (
        {{ seawall.observed_tables(seawall.input("int_seawall__sources"), seawall.input("int_seawall__catalog")) }}
    ) as observed
