{# The known and live columns that are the same by identity, name, accepted name, or name without case.
   One that is no survivor was dropped and has come back. #}
{% macro matches_by_name(known, live) %}
    with
        survivors as (
            select known.source_id, known.column_key, live.live_key
            from {{ known }} as known
            inner join
                {{ live }} as live
                on known.source_id = live.source_id
                and coalesce({{ seawall.text_of("known.column_identity") }}, known.column_key)
                = coalesce({{ seawall.text_of("live.column_identity") }}, live.live_key)
        ),

        vanished as ({{ seawall.unpaired(known, "column_key", "survivors") }}),

        appeared as ({{ seawall.unpaired(live, "live_key", "survivors") }}),

        namesakes as (
            select
                vanished.source_id,
                vanished.column_key,
                appeared.live_key,
                vanished.last_name is not null as is_survivor,
                {% for key in ["vanished.column_key", "appeared.live_key"] %}
                    row_number() over (
                        partition by vanished.source_id, {{ key }}
                        order by
                            case when vanished.accepted_name = appeared.column_name then 1 else 2 end,
                            vanished.column_key,
                            appeared.live_key
                    ) {{ "*" if loop.first }}
                {% endfor %} as choice
            from vanished
            inner join
                appeared
                on vanished.source_id = appeared.source_id
                and vanished.parent_name = appeared.parent_name
                and lower(vanished.accepted_name) = lower(appeared.column_name)
            {# With an identity, a column that kept its accepted name and is no survivor was dropped and added. #}
            where vanished.column_identity is null or vanished.last_name <> vanished.accepted_name
        )

    select source_id, column_key, live_key, true as is_survivor
    from survivors
    union all
    select source_id, column_key, live_key, is_survivor
    from namesakes
    where choice = 1
{% endmacro %}


{# Of the columns that `named` leaves over, those that a contract says were renamed, where that has one reading. #}
{% macro matches_by_contract(known, live, named, declared_renames) %}
    select source_id, column_key, live_key
    from
        (
            select
                vanished.source_id,
                vanished.column_key,
                appeared.live_key,
                count(*) over (partition by vanished.source_id, vanished.column_key)
                * count(*) over (partition by vanished.source_id, appeared.live_key) as readings
            from {{ declared_renames }} as renames
            inner join
                ({{ seawall.unpaired(known, "column_key", named) }}) as vanished
                on renames.source_id = vanished.source_id
                and renames.old_key = lower(vanished.last_name)
            inner join
                ({{ seawall.unpaired(live, "live_key", named) }}) as appeared
                on renames.source_id = appeared.source_id
                and renames.new_key = lower(appeared.column_name)
        ) as candidates
    where readings = 1
{% endmacro %}


{# The columns left over on each side that stand in the same place between the same two survivors. #}
{% macro matches_by_place(known, live, named) %}
    with
        old_gaps as ({{ seawall.gaps(known, "column_key", "last_number", "last_name", "last_type", named) }}),

        new_gaps as ({{ seawall.gaps(live, "live_key", "column_number", "column_name", "data_type", named) }})

    select
        old_gaps.source_id,
        old_gaps.own_key as column_key,
        new_gaps.own_key as live_key,
        new_gaps.own_name as live_name,
        {# At the table's end a drop and an add look just like a rename, and usually are not one. #}
        old_gaps.next_key <> ''
        and old_gaps.column_identity is null
        and old_gaps.gap_size = new_gaps.gap_size
        and max(case when old_gaps.own_type = new_gaps.own_type then 0 else 1 end) over (
            partition by old_gaps.source_id, old_gaps.parent_name, old_gaps.previous_key
        )
        = 0 as is_rename
    from old_gaps
    inner join
        new_gaps
        on old_gaps.source_id = new_gaps.source_id
        and old_gaps.parent_name = new_gaps.parent_name
        and old_gaps.previous_key = new_gaps.previous_key
        and old_gaps.next_key = new_gaps.next_key
        and old_gaps.gap_offset = new_gaps.gap_offset
{% endmacro %}


{# What a vanished column may have become: a weaker reading than a rename, offered only as a hint. #}
{% macro partners(vanished, added, same_places) %}
    select
        vanished.source_id,
        vanished.column_key,
        coalesce(
            max(namesake.column_name), max(same_type.column_name), max(same_places.live_name)
        ) as partner_name
    from {{ vanished }} as vanished
    left join
        {{ added }} as namesake
        on vanished.source_id = namesake.source_id
        and vanished.last_name = namesake.column_name
    left join
        (
            select source_id, parent_name, data_type, max(column_name) as column_name
            from {{ added }}
            group by source_id, parent_name, data_type
            having count(*) = 1
        ) as same_type
        on vanished.source_id = same_type.source_id
        and vanished.parent_name = same_type.parent_name
        and vanished.last_type = same_type.data_type
    left join
        {{ same_places }} as same_places
        on vanished.source_id = same_places.source_id
        and vanished.column_key = same_places.column_key
    group by vanished.source_id, vanished.column_key
{% endmacro %}


{% macro unpaired(side, key, pairs) %}
    select *
    from {{ side }} as side
    where
        not exists (
            select 1
            from {{ pairs }} as pairs
            where pairs.source_id = side.source_id and pairs.{{ key }} = side.{{ key }}
        )
{% endmacro %}
