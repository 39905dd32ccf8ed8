{# The unpaired columns of one side, each placed between the two surviving columns around it. An empty key is the
   table's start or end. #}
{% macro gaps(side, key, number, name, type, pairs) %}
    with
        placed as (
            select
                side.source_id,
                side.parent_name,
                side.column_identity,
                side.{{ key }} as own_key,
                side.{{ name }} as own_name,
                side.{{ type }} as own_type,
                side.{{ number }} as own_number,
                pairs.column_key as survivor_key,
                {% for direction, label in [("asc", "survivors_before"), ("desc", "survivors_after")] %}
                    count(pairs.column_key) over (
                        partition by side.source_id, side.parent_name
                        order by side.{{ number }} {{ direction }}
                        rows between unbounded preceding and current row
                    ) as {{ label }} {{- "," if loop.first }}
                {% endfor %}
            from {{ side }} as side
            left join
                {{ pairs }} as pairs on side.source_id = pairs.source_id and side.{{ key }} = pairs.{{ key }}
            where side.{{ number }} is not null and coalesce(pairs.is_survivor, true)
        ),

        bounded as (
            select
                *,
                coalesce(
                    max(survivor_key) over (partition by source_id, parent_name, survivors_before), ''
                ) as previous_key,
                coalesce(
                    max(survivor_key) over (partition by source_id, parent_name, survivors_after), ''
                ) as next_key
            from placed
        )

    select
        *,
        row_number() over (
            partition by source_id, parent_name, previous_key order by own_number
        ) as gap_offset,
        count(*) over (partition by source_id, parent_name, previous_key) as gap_size
    from bounded
    where survivor_key is null
{% endmacro %}
