{# The step `types`: each distinct type that these queries give, parsed once. #}
{% macro parse_types(work, queries) %}
    {% do seawall.step(work, "types", seawall.type_attributes("(" ~ seawall.union_of("data_type text", queries) ~ ") as typed")) %}
{% endmacro %}


{# For each distinct promised_type and actual_type of `pairs`: whether the column keeps the promise, and whether Seawall knows
   the promised type. A column keeps a union by having any of its members. #}
{% macro type_comparisons(pairs, types) %}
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
    from (select distinct promised_type, actual_type from {{ pairs }}) as type_pairs
    inner join {{ types }} as declared on type_pairs.promised_type = declared.data_type
    inner join {{ types }} as actual on type_pairs.actual_type = actual.data_type
    group by promised_type, actual_type
{% endmacro %}


{# `before` and `after` are rows of type_attributes(). #}
{% macro keeps_every_value(before, after) %}
    (
        {{ before }}.family = {{ after }}.family
        and not {{ before }}.has_fields
        and {{ after }}.array_shape
        in ({{ before }}.array_shape, {{ seawall.replace_matches(before ~ ".array_shape", "[0-9]", "") }})
        and {{ after }}.capacity >= {{ before }}.capacity
        and {{ after }}.scale >= {{ before }}.scale
        and ({{ after }}.is_signed or not {{ before }}.is_signed)
        and {{ after }}.verbatim = {{ before }}.verbatim
        and ({{ before }}.labels = '' or {{ seawall.has_all_labels(after ~ ".labels", before ~ ".labels") }})
    )
{% endmacro %}


{# Whether a contract's type describes the catalog's. Both are rows of type_attributes(). #}
{% macro type_matches(declared, actual) %}
    (
        case
            when {{ actual }}.spelling = 'null'
            then true
            when {{ declared }}.spelling = {{ actual }}.own_name and {{ actual }}.own_name <> ''
            then {{ declared }}.array_depth = {{ actual }}.array_depth
            when {{ declared }}.type_name = 'array' and not {{ declared }}.has_written_parameters
            then {{ actual }}.array_depth > 0 or {{ actual }}.type_name = 'array'
            when {{ actual }}.type_name = 'array' and not {{ actual }}.has_written_parameters
            then {{ declared }}.array_depth > 0 or {{ declared }}.type_name = 'array'
            when {{ declared }}.array_depth <> {{ actual }}.array_depth
            then false
            {% for logical_type, families in seawall.rule_logical_types().items() %}
                when
                    {{ declared }}.spelling = '{{ logical_type }}'
                    and not {{ declared }}.has_written_parameters
                then
                    {{ actual }}.family in ({{ seawall.literal_list(families) }})
                    {% if logical_type == "any_integer" %} and {{ actual }}.scale <= 0 {% endif %}
            {% endfor %}
            when {{ declared }}.type_name <> {{ actual }}.type_name
            then false
            when not {{ declared }}.has_parameters
            then true
            else
                {{ declared }}.capacity = {{ actual }}.capacity
                and {{ declared }}.scale = {{ actual }}.scale
                and {{ declared }}.verbatim = {{ actual }}.verbatim
                and {{ seawall.has_all_labels(declared ~ ".labels", actual ~ ".labels") }}
                and {{ seawall.has_all_labels(actual ~ ".labels", declared ~ ".labels") }}
        end
    )
{% endmacro %}


{# Whether values may have fields that the catalog does not show, as JSON does. #}
{% macro hides_its_fields(type) %}
    (
        (
            {{ type }}.family in ({{ seawall.literal_list(seawall.rule_logical_types()["object"]) }})
            or {{ type }}.type_name = 'array'
        )
        and not ({{ type }}.has_fields and {{ type }}.has_written_parameters)
    )
{% endmacro %}
