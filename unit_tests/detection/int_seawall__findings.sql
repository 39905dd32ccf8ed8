{{ config(materialized="table", enabled=project_name == "seawall") }}

{% set work = seawall.new_work(is_inline=true) %}
{% do seawall.parse_types(work, ["select old_type from " ~ seawall.input("int_seawall__column_changes"), "select promised_type from " ~ seawall.input("int_seawall__contract_checks")]) %}
{% do seawall.judged_changes(work, seawall.input("int_seawall__compared_tables"), seawall.input("int_seawall__column_changes"), seawall.input("int_seawall__contract_checks"), seawall.input("int_seawall__past_promises"), work.types) %}
{% do seawall.step(work, "findings", seawall.findings(seawall.input("int_seawall__compared_tables"), work.judged_changes, seawall.input("int_seawall__contract_checks"))) %}
{{ seawall.inline_query(work, "select * from " ~ work.findings) }}
