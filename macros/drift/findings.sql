{# Everything that is amiss with the compared sources now: the judged_changes(), tables that are gone or unreadable, and
   mismatches with the contract that no change explains. #}
{% macro findings(compared, judged, checks) %}
    {% set definition = seawall.change_columns() ~ ", is_contract_violation boolean, is_described boolean, is_contract_exact boolean" %}
    with
        explained as (
            select distinct source_id, lower(coalesce(old_column_name, column_name)) as field_key
            from {{ judged }}
            where
                is_contract_violation and change_kind not in ('column_add', 'type_widen', 'not_null_dropped')
        )

    select {{ seawall.select_list(definition, {}, "judged", seawall.parse_columns(definition)) }}
    from {{ judged }} as judged

    union all

    {% set table_kind = "case when new_fingerprint is null then 'contract_mismatch' when state = 'missing' then 'table_drop' else 'access_lost' end" %}
    select
        {{ seawall.select_list(definition, {
            "source_id": "source_id",
            "column_key": "'table'",
            "change_kind": table_kind,
            "is_fresh": "has_new_state or (new_fingerprint is null and previous_contract_id is null)",
            "hint": "detail",
            "is_contract_violation": "contract_id is not null and state = 'missing'",
            "is_described": "false",
            "is_contract_exact": "false",
        }) }}
    from {{ compared }}
    where
        (state in ('missing', 'no_access') and new_fingerprint is not null)
        or (state = 'missing' and contract_id is not null)

    union all

    {% set name = "coalesce(checks.column_name, checks.field_name)" %}
    {% set mismatch_hint = seawall.first_sentence([
        ("checks.violation = 'unknown_type'", "{checks.promised_type} is not a type that Seawall knows. Correct its spelling in the contract."),
    ]) %}
    select
        {{ seawall.select_list(definition, {
            "source_id": "checks.source_id",
            "column_key": "'field:' || lower(" ~ name ~ ")",
            "change_kind": "'contract_mismatch'",
            "is_fresh": "checks.is_new_promise and explained.source_id is null",
            "column_name": name,
            "old_type": "checks.promised_type",
            "new_type": "checks.actual_type",
            "hint": mismatch_hint,
            "is_contract_violation": "true",
            "is_described": "false",
            "is_contract_exact": "false",
        }) }}
    from {{ checks }} as checks
    left join explained on checks.source_id = explained.source_id and lower({{ name }}) = explained.field_key
    where checks.violation is not null
{% endmacro %}
