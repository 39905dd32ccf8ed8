{{ config(materialized="table", enabled=project_name == "seawall") }}

{% set work = seawall.new_work(is_inline=true) %}
{% do seawall.compared_tables(work, seawall.input("stg_seawall__tables"), seawall.input("stg_seawall__sources"), seawall.input("int_seawall__sources"), "(select max(revision) from " ~ seawall.input("stg_seawall__checks") ~ ")") %}
{{ seawall.inline_query(work, "select * from " ~ work.compared_tables) }}
