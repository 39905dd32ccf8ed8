{{ config(materialized="table", enabled=project_name == "seawall") }}

{% set work = seawall.new_work(is_inline=true) %}
{% do seawall.version_switches(work, seawall.input("stg_seawall__sources"), seawall.input("stg_seawall__tables"), seawall.input("stg_seawall__contracts"),
    seawall.input("stg_seawall__contract_fields"), seawall.input("stg_seawall__columns"), "(select max(revision) from " ~ seawall.input("stg_seawall__sources") ~ ")") %}
{{ seawall.inline_query(work, "select * from " ~ work.version_switches) }}
