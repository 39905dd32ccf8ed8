{{ config(materialized="table", enabled=project_name == "seawall") }}

{% set work = seawall.new_work(is_inline=true) %}
{% do seawall.column_pairs(work, seawall.input("int_seawall__known_columns"), seawall.input("int_seawall__new_columns"), seawall.input("int_seawall__declared_renames")) %}
{{ seawall.inline_query(work, "select * from " ~ work.column_pairs) }}
