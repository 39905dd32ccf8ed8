{# For each distinct promised_type and actual_type of `pairs`: whether the column keeps the promise, and whether
   Seawall knows the promised type. A column keeps `union[a, b]` by having any of its first 16 members. #}
{% macro type_verdicts(pairs) %}
    with
        type_pairs as (
            select distinct promised_type, actual_type, promised_type like 'union[%]' as is_union
            from {{ pairs }}
            where promised_type is not null and actual_type is not null
        ),

        {% set member = "split_part(substr(promised_type, 7, greatest(length(promised_type) - 7, 0)), ', ', member_number)" %}
        type_members as (
            select
                promised_type,
                actual_type,
                case when is_union then {{ member }} else promised_type end as member_type
            from type_pairs
            cross join (values ({{ range(1, 17) | join("), (") }})) as member_numbers(member_number)
            where member_number = 1 or (is_union and {{ member }} <> '')
        ),

        paired_types as (
            select member_type as data_type
            from type_members
            union all
            select actual_type
            from type_pairs
        ),

        paired_attributes as ({{ seawall.type_attributes("paired_types") }})

    select
        promised_type,
        actual_type,
        max(case when {{ seawall.type_matches("declared", "actual") }} then 1 else 0 end) = 1 as is_match,
        min(
            case
                when
                    declared.is_known
                    or declared.spelling in ({{ seawall.literal_list(seawall.rule_logical_types()) }})
                then 1
                else 0
            end
        )
        = 1 as is_known
    from type_members
    inner join paired_attributes as declared on type_members.member_type = declared.data_type
    inner join paired_attributes as actual on type_members.actual_type = actual.data_type
    group by promised_type, actual_type
{% endmacro %}
