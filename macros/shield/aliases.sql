{# The newest entry of each old name, unless it ended the remap. A further rename of the column appends an entry, so
   no chain has to be walked. `remap_number` is the entry that began the remap. #}
{% macro standing_remaps(logged_remaps) %}
    select source_id, old_name, new_name, remap_number, event_id, remapped_at, remapped_by
    from
        (
            select
                *, row_number() over (partition by source_id, old_name order by entry_number desc) as recency
            from {{ logged_remaps }}
        ) as entries
    where recency = 1 and new_name is not null
{% endmacro %}


{# A remap rests while its column is gone, or has been renamed again and nobody has confirmed that. #}
{% macro remaps_in_force(logged_remaps, live_columns, open_events) %}
    select remaps.*
    from ({{ seawall.standing_remaps(logged_remaps) }}) as remaps
    inner join
        {{ live_columns }} as live on remaps.source_id = live.source_id and remaps.new_name = live.column_name
    left join
        {{ open_events }} as doubts
        on remaps.source_id = doubts.source_id
        and remaps.new_name = doubts.column_name
        and doubts.change_kind = 'likely_rename'
    where doubts.source_id is null
{% endmacro %}
