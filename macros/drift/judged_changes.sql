{# Each column change beside the contract in force:
   is_contract_violation  it breaks a promise
   is_described           the contract asks for the new state and not the old, so the change needs no event
   is_contract_exact      the contract now lists the table's columns, no more and no fewer #}
{% macro judged_changes(work, compared, changes, checks, past_promises, types) %}
    {% do seawall.step(work, "promised", "select * from " ~ checks ~ " where field_name is not null") %}

    {% call seawall.step(work, "lost_promises") %}
        select source_id, lower(field_name) as field_key
        from {{ work.promised }}
        where column_name is null
        union distinct
        {# A contract may promise a column only through the paths inside it. #}
        {% set holder = "coalesce(changes.old_column_name, changes.column_name)" %}
        select changes.source_id, lower({{ holder }})
        from {{ changes }} as changes
        inner join {{ work.promised }} as promised on changes.source_id = promised.source_id
        where promised.column_name is null and {{ seawall.is_inside("promised.field_name", holder) }}
    {% endcall %}

    {% call seawall.step(work, "unpromised_old_types") %}
        with retyped as (
            select changes.source_id, changes.column_key, changes.old_type as actual_type, promised.promised_type
            from {{ changes }} as changes
            inner join {{ work.promised }} as promised on changes.source_id = promised.source_id and changes.column_name = promised.column_name
            where changes.change_kind in ('type_widen', 'type_break')
        )
        select retyped.source_id, retyped.column_key
        from retyped
        inner join ({{ seawall.type_comparisons("retyped", types) }}) as comparisons
            on retyped.promised_type = comparisons.promised_type and retyped.actual_type = comparisons.actual_type
        where not comparisons.is_match
    {% endcall %}

    {% set is_lost, is_promised, keeps_promise = "lost.source_id is not null", "live.field_name is not null", "live.violation is null" %}
    {% set is_rename, is_retype = "changes.change_kind in ('likely_rename', 'certain_rename')", "changes.change_kind in ('type_widen', 'type_break')" %}
    {% set breaks_promise = [
        ("changes.change_kind = 'column_drop' or " ~ is_rename, is_lost),
        ("changes.change_kind = 'type_break' and not " ~ is_promised, is_lost),
        ("changes.change_kind = 'column_add'", "not " ~ keeps_promise),
        (is_retype, is_promised ~ " and not " ~ keeps_promise),
        ("true", "changes.change_kind = 'not_null_dropped' and coalesce(live.is_required, false)"),
    ] %}
    {% call seawall.step(work, "judged_changes") %}
        with
            inexact_contracts as (select distinct source_id from {{ checks }} where field_name is null or violation is not null),

            freed_names as (
                select distinct source_id, coalesce(old_column_name, column_name) as column_name
                from {{ changes }}
                where change_kind in ('column_drop', 'certain_rename')
            )

        select
            changes.*,
            {{ seawall.first_rule(breaks_promise) }} as is_contract_violation,
            coalesce(
                case
                    {# An earlier version promised it, or this one allows no other column. #}
                    when changes.change_kind = 'column_drop'
                    then not ({{ is_lost }} or {{ is_promised }}) and (past.source_id is not null or not compared.allows_additional_fields)
                    {# A column's first values are a change only if they break its promise. #}
                    when changes.change_kind = 'type_break' and changes.old_type = '{{ seawall.blank_type() }}'
                    then {{ keeps_promise }}
                    when not {{ is_promised }} then false
                    {# Under a name that another column has just given up, the promise was about that one. #}
                    when changes.change_kind = 'column_add' then {{ keeps_promise }} and freed_names.source_id is null
                    {# The old name is promised no more. A change of case counts only if the contract spells it so. #}
                    when {{ is_rename }}
                    then not {{ is_lost }} and kept.source_id is null
                        and (lower(changes.old_column_name) <> lower(changes.column_name) or live.field_name = changes.column_name)
                    when {{ is_retype }} then {{ keeps_promise }} and old_types.source_id is not null
                    when changes.change_kind = 'not_null_added' then live.is_required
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
                {{ work.promised }} as kept
                on changes.source_id = kept.source_id
                and changes.old_column_name = kept.column_name
            left join
                {{ work.lost_promises }} as lost
                on changes.source_id = lost.source_id
                and lower(coalesce(changes.old_column_name, changes.column_name)) = lost.field_key
            left join
                {{ past_promises }} as past
                on changes.source_id = past.source_id
                and lower(changes.column_name) = past.field_key
            left join
                {{ work.unpromised_old_types }} as old_types
                on changes.source_id = old_types.source_id
                and changes.column_key = old_types.column_key
            left join
                freed_names
                on changes.source_id = freed_names.source_id
                and changes.column_name = freed_names.column_name
    {% endcall %}
{% endmacro %}
