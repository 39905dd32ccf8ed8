{# Each contract in force beside the live table: one row per field, and one per column that it does not list.
   Names match exactly, else without case where that is unambiguous. #}
{% macro contract_checks(work, compared, logged_fields, new_columns, types) %}
    {% call seawall.step(work, "contracted") %}
            select * from {{ compared }} where contract_id is not null and new_fingerprint is not null

    {% endcall %}

    {% call seawall.step(work, "promises") %}
            select
                contracted.source_id,
                fields.field_name,
                fields.parent_name,
                fields.data_type,
                not fields.is_nullable as is_required,
                contracted.is_first_sight or earlier.field_name is null as is_new_promise,
                count(*) over (partition by contracted.source_id, lower(fields.field_name)) as namesakes
            from {{ work.contracted }} as contracted
            inner join {{ logged_fields }} as fields on contracted.contract_id = fields.contract_id
            left join
                {{ logged_fields }} as earlier
                on contracted.previous_contract_id = earlier.contract_id
                and fields.field_name = earlier.field_name
                and coalesce(fields.data_type, '') = coalesce(earlier.data_type, '')

    {% endcall %}

    {% call seawall.step(work, "delivered") %}
            select *, count(*) over (partition by source_id, lower(column_name)) as namesakes
            from {{ new_columns }}
            where source_id in (select source_id from {{ work.contracted }} as contracted)

    {% endcall %}

    {% call seawall.step(work, "field_pairs") %}
with
        delivered_parents as (select distinct source_id, lower(parent_name) as parent_key from {{ work.delivered }} as delivered)

            select
                promises.source_id,
                promises.field_name,
                delivered.column_name,
                delivered.parent_name,
                promises.data_type as promised_type,
                delivered.data_type as actual_type,
                promises.is_required,
                promises.is_new_promise
            from {{ work.promises }} as promises
            left join
                {{ work.delivered }} as delivered
                on promises.source_id = delivered.source_id
                and lower(promises.field_name) = lower(delivered.column_name)
                and (
                    promises.field_name = delivered.column_name
                    or promises.namesakes + delivered.namesakes = 2
                )
            {# A nested field can be checked only where the catalog shows its parent's fields. #}
            inner join
                delivered_parents
                on promises.source_id = delivered_parents.source_id
                and lower(coalesce(promises.parent_name, '')) = delivered_parents.parent_key

    {% endcall %}

    {% call seawall.step(work, "field_checks") %}
            select
                field_pairs.*,
                case
                    when field_pairs.column_name is null
                    then 'missing_column'
                    when not comparisons.is_match
                    then case when comparisons.is_known then 'type_mismatch' else 'unknown_type' end
                end as violation
            from {{ work.field_pairs }} as field_pairs
            left join
                ({{ seawall.type_comparisons(work.field_pairs, types) }}) as comparisons
                on field_pairs.promised_type = comparisons.promised_type
                and field_pairs.actual_type = comparisons.actual_type

    {% endcall %}

    {# Only the live table can tell a path from the name of a column that has a dot in it. #}
    {% call seawall.step(work, "paths") %}
            select source_id, field_name
            from {{ work.field_checks }} as field_checks
            where field_name like '%.%' and (column_name is null or parent_name <> '')

    {% endcall %}

    {% call seawall.step(work, "holders") %}
            select
                paths.source_id,
                paths.field_name,
                delivered.column_name,
                {{ seawall.hides_its_fields("actual") }} as is_opaque
            from {{ work.paths }} as paths
            inner join
                {{ work.delivered }} as delivered
                on paths.source_id = delivered.source_id
                and {{ seawall.is_inside("paths.field_name", "delivered.column_name") }}
            left join {{ types }} as actual
                on delivered.data_type = actual.data_type

    {% endcall %}

    {% call seawall.step(work, "contract_checks") %}
with
        {# A struct that is gone, or is no struct any more, is one finding and not one more per field. #}
        excused as (
            select source_id, field_name
            from {{ work.holders }} as holders
            where is_opaque
            union distinct
            select paths.source_id, paths.field_name
            from {{ work.paths }} as paths
            inner join
                {{ work.field_checks }} as broken
                on paths.source_id = broken.source_id
                and {{ seawall.is_inside("paths.field_name", "broken.field_name") }}
            where broken.violation is not null
        ),

        promised_parents as (
            select source_id, lower(coalesce(parent_name, '')) as parent_key
            from {{ work.promises }} as promises
            union distinct
            select source_id, lower(column_name)
            from {{ work.holders }} as holders
        ),

        claimed as (
            select source_id, column_name
            from {{ work.field_checks }} as field_checks
            union distinct
            select source_id, column_name
            from {{ work.holders }} as holders
        )

    select
        field_checks.source_id,
        field_checks.field_name,
        column_name,
        promised_type,
        actual_type,
        is_required,
        is_new_promise,
        violation
    from {{ work.field_checks }} as field_checks
    left join
        excused on field_checks.source_id = excused.source_id and field_checks.field_name = excused.field_name
    where column_name is not null or excused.field_name is null

    union all

    select
        delivered.source_id,
        null,
        delivered.column_name,
        null,
        delivered.data_type,
        false,
        contracted.is_first_sight or contracted.contract_id is distinct from contracted.previous_contract_id,
        case when not contracted.allows_additional_fields then 'unexpected_column' end
    from {{ work.delivered }} as delivered
    inner join {{ work.contracted }} as contracted on delivered.source_id = contracted.source_id
    inner join
        promised_parents
        on delivered.source_id = promised_parents.source_id
        and lower(delivered.parent_name) = promised_parents.parent_key
    left join
        (select * from {{ work.field_checks }} as field_checks where violation is not null) as broken
        on delivered.source_id = broken.source_id
        and delivered.parent_name = broken.column_name
    where
        not delivered.is_ignored
        and not exists (
            select 1
            from claimed
            where claimed.source_id = delivered.source_id and claimed.column_name = delivered.column_name
        )
        and broken.source_id is null
    {% endcall %}
{% endmacro %}
