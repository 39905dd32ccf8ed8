{{ config(materialized="table", enabled=project_name == "seawall") }}

{% set work = seawall.new_work(is_inline=true) %}
{% do seawall.parse_types(work, ["select data_type from " ~ seawall.input("int_seawall__new_columns"), "select data_type from " ~ seawall.input("stg_seawall__contract_fields")]) %}
{% do seawall.contract_checks(work, seawall.input("int_seawall__compared_tables"), seawall.input("stg_seawall__contract_fields"), seawall.input("int_seawall__new_columns"), work.types) %}
{{ seawall.inline_query(work, "select * from " ~ work.contract_checks) }}
