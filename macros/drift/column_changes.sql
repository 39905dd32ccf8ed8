{% macro change_columns() %}
    {% do return("source_id text, column_key text, change_kind text, is_fresh boolean, column_name text,
        parent_name text, old_column_name text, partner_name text, old_type text, new_type text,
        old_is_nullable boolean, new_is_nullable boolean, hint text") %}
{% endmacro %}


{# How each column differs from its accepted state. A change is fresh when this check is the first to see it;
   one that is not already has an open event. #}
{% macro column_changes(pairs, types) %}
    with
        {# Names whose loss only completes a return to the accepted state: the stand-in for a dropped column that
           is back, and the column that had taken a renamed one's name. #}
        given_back as (
            select source_id, partner_name as column_name
            from {{ pairs }}
            where last_name is null and new_name is not null
            union distinct
            select source_id, new_name
            from {{ pairs }}
            where new_name = accepted_name and new_name is distinct from last_name
        ),

        ranked as (
            select
                source_id,
                {% for number in ["accepted_number", "new_number"] %}
                    row_number() over (
                        partition by source_id, parent_name, accepted_number is null order by {{ number }}
                    ) as {{ number }}_rank,
                {% endfor %}
                row_number() over (partition by source_id, parent_name order by last_number)
                <> row_number() over (partition by source_id, parent_name order by new_number) as has_moved,
                accepted_number
            from {{ pairs }}
            where last_number is not null and new_number is not null
        )

        {% set definition = seawall.change_columns() %}
        {% set copied = ["source_id", "column_key", "new_type", "new_is_nullable"] %}
        {% set common = {
        "column_name": "pair.new_name",
        "parent_name": "nullif(pair.parent_name, '')",
        "old_type": "pair.accepted_type",
        "old_is_nullable": "pair.accepted_is_nullable",
    } %}
        {% set is_moved = "(pair.last_name is distinct from pair.new_name)" %}
        {% set is_retyped = is_moved ~ " or (pair.last_type <> pair.new_type)" %}

    select
        {{ seawall.select_list(definition, dict(
            common, change_kind="'column_add'", is_fresh=is_retyped, old_type="null", old_is_nullable="null"
        ), "pair", copied) }}
    from {{ pairs }} as pair
    where pair.accepted_name is null and pair.new_name is not null

    union all

    {% set drop_hint = seawall.first_sentence([
        ("pair.partner_name = pair.last_name", "It was dropped and added again under the same name, so its values may be gone."),
        ("true", "It may have become {pair.partner_name}, which appeared at the same time."),
    ]) %}
    select
        {{ seawall.select_list(definition, dict(
            common, change_kind="'column_drop'", is_fresh=is_moved, column_name="pair.accepted_name", hint=drop_hint
        ), "pair", copied + ["partner_name"]) }}
    from {{ pairs }} as pair
    left join given_back on pair.source_id = given_back.source_id and pair.last_name = given_back.column_name
    where pair.accepted_name is not null and pair.new_name is null and given_back.source_id is null

    union all

    select
        {{ seawall.select_list(definition, dict(
            common, change_kind="pair.rename_kind", is_fresh=is_moved, old_column_name="pair.accepted_name"
        ), "pair", copied) }}
    from {{ pairs }} as pair
    where pair.accepted_name <> pair.new_name

    union all

    {% set type_kind = seawall.first_rule([(seawall.keeps_every_value("was", "became"), "'type_widen'"), ("true", "'type_break'")]) %}
    {% set type_hint = seawall.first_sentence([(
        "was.family = 'exact_number' and became.family = 'exact_number' and became.scale < was.scale",
        "Values are now rounded to " ~ seawall.counted_in_sql("became.scale", "decimal place") ~ ".",
    )]) %}
    select
        {{ seawall.select_list(definition, dict(
            common, change_kind=type_kind, is_fresh=is_retyped, hint=type_hint
        ), "pair", copied) }}
    from {{ pairs }} as pair
    inner join {{ types }} as was on pair.accepted_type = was.data_type
    inner join {{ types }} as became on pair.new_type = became.data_type
    where
        pair.accepted_name is not null
        and pair.accepted_type <> pair.new_type
        and pair.new_type <> '{{ seawall.blank_type() }}'
        and not pair.is_compared_by_field

    union all

    select
        {{ seawall.select_list(definition, dict(
            common,
            change_kind="case when pair.new_is_nullable then 'not_null_dropped' else 'not_null_added' end",
            is_fresh=is_moved ~ " or (pair.last_is_nullable <> pair.new_is_nullable)",
        ), "pair", copied) }}
    from {{ pairs }} as pair
    where pair.accepted_name is not null and pair.accepted_is_nullable <> pair.new_is_nullable

    union all

    select
        {{ seawall.select_list(definition, {
            "source_id": "source_id",
            "column_key": "'order'",
            "change_kind": "'column_reorder'",
            "is_fresh": "max(case when has_moved then 1 else 0 end) = 1",
        }) }}
    from ranked
    group by source_id
    having
        max(
            case
                when accepted_number is not null and accepted_number_rank <> new_number_rank then 1 else 0
            end
        )
        = 1
{% endmacro %}


{# The type of a file's column that has no values. #}
{% macro blank_type() %} {% do return('"NULL"') %} {% endmacro %}
