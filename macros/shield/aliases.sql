{# The newest entry of each old name, unless it ended the remap. A further rename of the column appends an entry, so
   no chain has to be walked. `remap_number` is the entry that began the remap. #}
{% macro current_remaps(logged_remaps) %}
    select source_id, old_name, new_name, remap_number, event_id, remapped_at, remapped_by
    from ({{ seawall.newest(logged_remaps, "source_id, old_name", "entry_number desc") }}) as entries
    where new_name is not null
{% endmacro %}


{# A remap rests while its column is gone, or has been renamed again and nobody has confirmed that. #}
{% macro remaps_in_force(logged_remaps, live_columns, open_events) %}
    select remaps.*
    from
        ({{ seawall.current_remaps(logged_remaps) }}) as remaps
        {{ seawall.left_join() }}
        {{ live_columns }} as live on remaps.source_id = live.source_id and remaps.new_name = live.column_name
        {{ seawall.left_join() }}
        {{ open_events }} as doubts
        on remaps.source_id = doubts.source_id
        and remaps.new_name = doubts.column_name
        and doubts.change_kind = 'likely_rename'
        {{ seawall.where_joined("remaps.source_id = live.source_id and doubts.source_id is null") }}
{% endmacro %}


{# {source id: its remaps whose column is still there}. One `is_merged` if a loader has kept the old column, with the earlier values. #}
{% macro read_remaps(source_ids, write=none) %}
    {% set remaps = {} %}
    {% for source_id in source_ids %} {% do remaps.update({source_id: []}) %} {% endfor %}
    {% set is_hidden = "event_id in (select event_id from " ~ seawall.logged("events", write) ~ " as events where is_hidden)" if seawall.log_place().format > 3 else "false" %}
    {% set query %}
        with
            remaps as ({{ seawall.current_remaps(seawall.logged("remaps", write)) }}),
            live as ({{ seawall.checked_columns("remaps", write) }})
        select remaps.source_id, old_name, new_name, event_id, kept.source_id is not null and {{ is_hidden }} as is_merged
        from remaps
        inner join live on remaps.source_id = live.source_id and remaps.new_name = live.column_name
        left join live as kept on remaps.source_id = kept.source_id and remaps.old_name = kept.column_name
        order by remap_number, old_name
    {% endset %}
    {% for row in seawall.fetch(query) if row.source_id in remaps %}
        {% do remaps[row.source_id].append(row) %}
    {% endfor %}
    {% do return(remaps) %}
{% endmacro %}
