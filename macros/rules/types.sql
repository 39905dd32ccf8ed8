{# One row per distinct data_type of `typed`, taken apart by the rule tables. analyzer/seawall/core/types.py
   does the same in Python, and a test holds the two together.

   A type reads `[own name AS ]name[(parameters)][array suffixes]`. Snowflake's `ARRAY(x)` is `x[]`. #}
{% macro type_attributes(typed) %}
    with
        {% set trimmed = seawall.without_array_calls("trim(data_type)") %}
        type_texts as (
            select distinct
                data_type,
                {{ trimmed }} as trimmed,
                {{ seawall.first_match("lower(" ~ trimmed ~ ")", '^[^"(]*"[^"]*"[^(]* as |^[^(]* as ') }}
                as own_prefix
            from {{ typed }}
            where data_type is not null
        ),

        type_parts as (
            select
                data_type,
                trim(replace({{ seawall.replace_matches("own_prefix", " as $", "") }}, '"', '')) as own_name,
                {{ seawall.first_match("substr(trimmed, length(own_prefix) + 1)", "[(].*[)]") }}
                as parenthesised,
                {{ seawall.replace_matches("lower(substr(trimmed, length(own_prefix) + 1))", "[(].*[)]", " ") }}
                as bare
            from type_texts
        ),

        type_spellings as (
            select
                data_type,
                own_name,
                parenthesised,
                trim(
                    {{ seawall.replace_matches("replace(split_part(bare, '[', 1), '\"', '')", "\\s+", " ") }}
                ) as spelling,
                replace({{ seawall.first_match("bare", "\\[.*$") }}, ' ', '') as array_shape,
                {{ seawall.replace_matches("lower(parenthesised)", "^[(]|[)]$|\\s", "") }} as written
            from type_parts
        ),

        aliases as (
            select
                *,
                row_number() over (
                    partition by alias order by case when dialect = 'any' then 2 else 1 end
                ) as choice
            from ({{ seawall.rule_type_aliases() }}) as alias_rules
            where dialect in ('any', '{{ seawall.dialect() }}')
        ),

        type_parameters as (
            select
                spelled.*,
                coalesce(aliases.type_name, spelled.spelling) as type_name,
                {% for position, name in [(1, "first_parameter"), (2, "second_parameter")] %}
                    {% set digits = seawall.first_match("split_part(written, ',', " ~ position ~ ")", "^-?[0-9]{1,12}$") %}
                    case
                        when not aliases.keeps_parameters
                        then null
                        when written = ''
                        then aliases.{{ name }}
                        else cast(nullif({{ digits }}, '') as bigint)
                    end as {{ name }} {{- "," if not loop.last }}
                {% endfor %}
            from type_spellings as spelled
            left join aliases on spelled.spelling = aliases.alias and aliases.choice = 1
        )

    select
        parsed.data_type,
        parsed.own_name,
        parsed.spelling,
        parsed.type_name,
        coalesce(known.family, parsed.type_name) as family,
        known.type_name is not null as is_known,
        coalesce(known.parameters = 'fields', false) as has_fields,
        array_shape,
        length(array_shape) - length(replace(array_shape, '[', '')) as array_depth,
        written <> '' as has_written_parameters,
        case
            when known.parameters in ('length', 'digits', 'fraction')
            then first_parameter is not null
            when known.parameters in ('none', 'fields')
            then false
            else written <> ''
        end as has_parameters,
        coalesce(
            case
                known.parameters
                when 'length'
                then first_parameter
                when 'digits'
                then first_parameter - coalesce(second_parameter, 0)
            end,
            known.capacity,
            0
        ) as capacity,
        coalesce(
            case
                when known.parameters = 'fraction'
                then first_parameter
                when known.parameters = 'digits' and first_parameter is not null
                then coalesce(second_parameter, 0)
            end,
            known.scale,
            0
        ) as scale,
        coalesce(known.is_signed, true) as is_signed,
        case
            {# Each label gets a leading mark, which tells an empty label from none. #}
            when known.parameters = 'labels' and written <> ''
            then
                {% set unwrapped = seawall.replace_matches("parenthesised", "^[(]\\s*'|'\\s*[)]$", "") %}
                '=' || {{ seawall.replace_matches(unwrapped, "'\\s*,\\s*'", "'',''=") }}
            else ''
        end as labels,
        case when coalesce(known.parameters, 'verbatim') = 'verbatim' then written else '' end as verbatim
    from type_parameters as parsed
    left join ({{ seawall.rule_types() }}) as known on parsed.type_name = known.type_name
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


{# To a depth of three. #}
{% macro without_array_calls(text) %}
    {% set unwrapped = namespace(text=text) %}
    {% for depth in range(3) %}
        {% set unwrapped.text = seawall.replace_matches(
            unwrapped.text, "^[Aa][Rr][Rr][Aa][Yy][(](.+)[)]([^()]*)$", "\\\\1[]\\\\2" if seawall.dialect() == "snowflake" else "\\1[]\\2"
        ) %}
    {% endfor %}
    {% do return(unwrapped.text) %}
{% endmacro %}
