{{ config(materialized="table", enabled=project_name == "seawall") }}

select *
from {{ seawall.input("int_seawall__event_states") }}
where status <> 'resolved'
