{# Everything that is amiss with the compared sources now: column changes judged against the contract, tables that
   are gone or unreadable, and mismatches with the contract that no change explains.

   is_described: the contract in force asks for the new state and not the old, so the change needs no event. #}
{% macro findings(compared, changes, checks, past_promises) %}
    {% set definition = seawall.change_columns()
        ~ ", is_contract_violation boolean, is_described boolean, is_contract_exact boolean" %}
    with
        promised as (select * from {{ checks }} where field_name is not null),

        inexact_contracts as (
            select distinct source_id from {{ checks }} where field_name is null or violation is not null
        ),

        lost_promises as (
            select source_id, lower(field_name) as field_key
            from promised
            where column_name is null
            union
            {# A contract may promise a column only through the paths inside it. #}
            {% set holder = "coalesce(changes.old_column_name, changes.column_name)" %}
            select changes.source_id, lower({{ holder }})
            from {{ changes }} as changes
            inner join promised on changes.source_id = promised.source_id
            where promised.column_name is null and {{ seawall.is_inside("promised.field_name", holder) }}
        ),

        freed_names as (
            select distinct source_id, coalesce(old_column_name, column_name) as column_name
            from {{ changes }}
            where change_kind in ('column_drop', 'certain_rename')
        ),

        retyped as (
            select
                changes.source_id, changes.column_key, changes.old_type as actual_type, promised.promised_type
            from {{ changes }} as changes
            inner join
                promised
                on changes.source_id = promised.source_id
                and changes.column_name = promised.column_name
            where changes.change_kind in ('type_widen', 'type_break')
        ),

        unpromised_old_types as (
            select retyped.source_id, retyped.column_key
            from retyped
            inner join
                ({{ seawall.type_verdicts("retyped") }}) as verdicts
                on retyped.promised_type = verdicts.promised_type
                and retyped.actual_type = verdicts.actual_type
            where not verdicts.is_match
        ),

        judged as (
            select
                changes.*,
                case
                    when changes.change_kind in ('column_drop', 'likely_rename', 'certain_rename')
                    then lost.source_id is not null
                    when changes.change_kind = 'type_break' and live.field_name is null
                    then lost.source_id is not null
                    when changes.change_kind in ('column_add', 'type_widen', 'type_break')
                    then
                        live.violation is not null
                        and (live.field_name is not null or changes.change_kind = 'column_add')
                    else changes.change_kind = 'not_null_dropped' and coalesce(live.is_required, false)
                end as is_contract_violation,
                coalesce(
                    case
                        when changes.change_kind = 'column_drop'
                        then
                            lost.source_id is null
                            and live.field_name is null
                            and (past.source_id is not null or not compared.allows_additional_fields)
                        {# A column's first values are a change only if they break its promise. #}
                        when
                            changes.change_kind = 'type_break'
                            and changes.old_type = '{{ seawall.blank_type() }}'
                        then live.violation is null
                        when live.field_name is null
                        then false
                        when changes.change_kind = 'column_add'
                        then live.violation is null and freed_names.source_id is null
                        when changes.change_kind in ('likely_rename', 'certain_rename')
                        then
                            lost.source_id is null
                            and kept.source_id is null
                            and (
                                lower(changes.old_column_name) <> lower(changes.column_name)
                                or live.field_name = changes.column_name
                            )
                        when changes.change_kind in ('type_widen', 'type_break')
                        then live.violation is null and old_types.source_id is not null
                        when changes.change_kind = 'not_null_added'
                        then live.is_required
                        else not live.is_required and past.was_required
                    end,
                    false
                ) as is_described,
                compared.contract_id is not null and inexact_contracts.source_id is null as is_contract_exact
            from {{ changes }} as changes
            inner join {{ compared }} as compared on changes.source_id = compared.source_id
            left join inexact_contracts on changes.source_id = inexact_contracts.source_id
            left join
                {{ checks }} as live
                on changes.source_id = live.source_id
                and changes.column_name = live.column_name
            left join
                promised as kept
                on changes.source_id = kept.source_id
                and changes.old_column_name = kept.column_name
            left join
                lost_promises as lost
                on changes.source_id = lost.source_id
                and lower(coalesce(changes.old_column_name, changes.column_name)) = lost.field_key
            left join
                {{ past_promises }} as past
                on changes.source_id = past.source_id
                and lower(changes.column_name) = past.field_key
            left join
                unpromised_old_types as old_types
                on changes.source_id = old_types.source_id
                and changes.column_key = old_types.column_key
            left join
                freed_names
                on changes.source_id = freed_names.source_id
                and changes.column_name = freed_names.column_name
        ),

        explained as (
            select distinct source_id, lower(coalesce(old_column_name, column_name)) as field_key
            from judged
            where
                is_contract_violation and change_kind not in ('column_add', 'type_widen', 'not_null_dropped')
        )

    select {{ seawall.select_list(definition, {}, "judged", seawall.parse_columns(definition)) }}
    from judged

    union all

    {% set table_kind %}
        case
            when new_fingerprint is null then 'contract_mismatch' when state = 'missing' then 'table_drop' else 'access_lost'
        end
    {% endset %}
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
    {% set mismatch_hint %}
        case
            when checks.violation = 'unknown_type'
            then checks.promised_type || ' is not a type that Seawall knows. Correct its spelling in the contract.'
        end
    {% endset %}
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
