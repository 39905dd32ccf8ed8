{{ config(materialized="table", enabled=project_name == "seawall") }}

{% set work = seawall.new_work(is_inline=true) %}
{% do seawall.parse_types(work, ["select new_type from " ~ seawall.input("int_seawall__wanted_migrations"), "select data_type from " ~ seawall.input("int_seawall__catalog")]) %}
{% do seawall.step(work, "plan", seawall.migration_plan(seawall.input("int_seawall__wanted_migrations"), seawall.input("int_seawall__catalog"), seawall.input("int_seawall__migration_obstacles"), work.types)) %}
{{ seawall.inline_query(work, "select * from " ~ work.plan) }}
