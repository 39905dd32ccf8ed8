{{ config(materialized="table", enabled=project_name == "seawall") }}

{% set work = seawall.new_work(is_inline=true) %}
{% do seawall.parse_types(work, ["select accepted_type from " ~ seawall.input("int_seawall__column_pairs"), "select new_type from " ~ seawall.input("int_seawall__column_pairs")]) %}
{% do seawall.step(work, "changes", seawall.column_changes(seawall.input("int_seawall__column_pairs"), work.types)) %}
{{ seawall.inline_query(work, "select * from " ~ work.changes) }}
