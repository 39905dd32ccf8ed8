{{ config(materialized="table", enabled=project_name == "seawall") }}

{% set work = seawall.new_work(is_inline=true) %}
{% do seawall.outcomes(work, seawall.input("int_seawall__compared_tables"), seawall.input("int_seawall__findings"), seawall.input("int_seawall__column_pairs"), seawall.input("int_seawall__open_events"), seawall.input("int_seawall__policies"),
    "(select max(revision) from " ~ seawall.input("stg_seawall__checks") ~ ")", "(select now_at from " ~ seawall.input("int_seawall__clock") ~ ")") %}
{{ seawall.inline_query(work, "select * from " ~ work.outcomes) }}
