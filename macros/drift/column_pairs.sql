{# Pairs each known column with the live column that it has become, and keeps those of either side that have no
   counterpart. The evidence, strongest first: identity, name, accepted name, name without case, place and type. #}
{% macro column_pairs(known, new_columns) %}
    with
        live as (
            select *, {{ seawall.column_key("parent_name", "column_name") }} as live_key
            from {{ new_columns }}
            where not is_ignored
        ),

        survivors as (
            select known.source_id, known.column_key, live.live_key
            from {{ known }} as known
            inner join
                live
                on known.source_id = live.source_id
                and coalesce(cast(known.column_identity as text), known.column_key)
                = coalesce(cast(live.column_identity as text), live.live_key)
        ),

        vanished as ({{ seawall.unpaired(known, "column_key", "survivors") }}),

        appeared as ({{ seawall.unpaired("live", "live_key", "survivors") }}),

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
        ),

        named as (
            select source_id, column_key, live_key, true as is_survivor
            from survivors
            union all
            select source_id, column_key, live_key, is_survivor
            from namesakes
            where choice = 1
        ),

        old_gaps as (
            {{ seawall.gaps(known, "column_key", "last_number", "last_name", "last_type", "named") }}
        ),

        new_gaps as (
            {{ seawall.gaps("live", "live_key", "column_number", "column_name", "data_type", "named") }}
        ),

        same_places as (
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
        ),

        paired as (
            select source_id, column_key, live_key
            from named
            union all
            select source_id, column_key, live_key
            from same_places
            where is_rename
        ),

        added as ({{ seawall.unpaired("live", "live_key", "paired") }}),

        {# A weaker reading, offered only as a hint. #}
        partners as (
            select
                vanished.source_id,
                vanished.column_key,
                coalesce(
                    max(namesake.column_name), max(same_type.column_name), max(same_places.live_name)
                ) as partner_name
            from vanished
            left join
                added as namesake
                on vanished.source_id = namesake.source_id
                and vanished.last_name = namesake.column_name
            left join
                (
                    select source_id, parent_name, data_type, max(column_name) as column_name
                    from added
                    group by source_id, parent_name, data_type
                    having count(*) = 1
                ) as same_type
                on vanished.source_id = same_type.source_id
                and vanished.parent_name = same_type.parent_name
                and vanished.last_type = same_type.data_type
            left join
                same_places
                on vanished.source_id = same_places.source_id
                and vanished.column_key = same_places.column_key
            group by vanished.source_id, vanished.column_key
        ),

        every_pair as (
            select
                known.source_id,
                known.column_key,
                known.parent_name,
                {% set known_names = [
                    "last_name", "last_type", "last_is_nullable", "last_number",
                    "accepted_name", "accepted_type", "accepted_is_nullable", "accepted_number",
                ] %}
                {% for name in known_names %} known.{{ name }}, {% endfor %}
                live.column_name as new_name,
                live.data_type as new_type,
                live.is_nullable as new_is_nullable,
                live.column_number as new_number,
                case
                    when known.last_name = live.column_name
                    then known.rename_kind
                    when known.column_identity = live.column_identity
                    then coalesce(known.rename_kind, 'certain_rename')
                    when live.column_name is not null
                    then 'likely_rename'
                end as rename_kind,
                coalesce(
                    known.partner_name, case when live.column_name is null then partners.partner_name end
                ) as partner_name
            from {{ known }} as known
            left join paired on known.source_id = paired.source_id and known.column_key = paired.column_key
            left join live on paired.source_id = live.source_id and paired.live_key = live.live_key
            left join
                partners on known.source_id = partners.source_id and known.column_key = partners.column_key

            union all

            select
                source_id,
                'new:' || live_key,
                parent_name,
                {% for name in known_names %} null, {% endfor %}
                column_name,
                data_type,
                is_nullable,
                column_number,
                null,
                null
            from added
        ),

        {# A struct that kept its name and shape is compared field by field, any other as one value. #}
        opened as (
            select source_id, column_key, new_name
            from every_pair
            where
                {{ seawall.matches_pattern("new_type", seawall.literal("^([^(]* AS )?(STRUCT|MAP)[(].*$")) }}
                and last_name = new_name
                and accepted_name is not null
                and accepted_type = last_type
                and {{ seawall.replace_matches("last_type", "[(].*[)]", "") }}
                = {{ seawall.replace_matches("new_type", "[(].*[)]", "") }}
        )

    select every_pair.*, itself.column_key is not null as is_compared_by_field
    from every_pair
    left join
        opened as itself
        on every_pair.source_id = itself.source_id
        and every_pair.column_key = itself.column_key
    left join
        opened as parent
        on every_pair.source_id = parent.source_id
        and every_pair.parent_name = parent.new_name
    where every_pair.parent_name = '' or parent.column_key is not null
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
