{# The findings without those that only undo a remapped rename, unless the contract has moved on to the new name. #}
{% macro findings_past_remaps(findings, pairs, remaps) %}
    with
        harmless as (select * from {{ findings }} where parent_name is null and not is_contract_violation),

        drops_and_adds as (
            select drops.source_id, drops.column_key as drop_key, adds.column_key as add_key
            from {{ remaps }} as remaps
            inner join
                harmless as drops
                on remaps.source_id = drops.source_id
                and remaps.new_name = drops.column_name
            inner join
                harmless as adds on remaps.source_id = adds.source_id and remaps.old_name = adds.column_name
            where
                drops.change_kind = 'column_drop'
                and adds.change_kind = 'column_add'
                and (drops.old_type = adds.new_type or adds.is_described)
        ),

        reverts as (
            select renames.source_id, renames.column_key, renames.change_kind
            from harmless as renames
            inner join
                {{ pairs }} as pairs
                on renames.source_id = pairs.source_id
                and renames.column_key = pairs.column_key
            inner join
                {{ remaps }} as remaps
                on pairs.source_id = remaps.source_id
                and pairs.last_name = remaps.new_name
                and pairs.new_name = remaps.old_name
            where renames.change_kind in ('certain_rename', 'likely_rename')
            union distinct
            select source_id, drop_key, 'column_drop'
            from drops_and_adds
            union distinct
            select source_id, add_key, 'column_add'
            from drops_and_adds
        )

    select findings.*
    from {{ findings }} as findings
    left join
        reverts
        on findings.source_id = reverts.source_id
        and findings.column_key = reverts.column_key
        and findings.change_kind = reverts.change_kind
    where reverts.source_id is null
{% endmacro %}


{# The remaps that a check changes. Each follows its column to a new name, and ends (no new_name) when its old name
   comes back. One whose column is replaced by a former name of that column follows it there. #}
{% macro remap_moves(remaps, pairs) %}
    with
        columns_now as (
            select * from {{ pairs }} where parent_name = '' and new_name is distinct from last_name
        ),

        returns as (
            select remaps.source_id, remaps.old_name, remaps.new_name
            from {{ remaps }} as remaps
            inner join
                columns_now
                on remaps.source_id = columns_now.source_id
                and remaps.old_name = columns_now.new_name
        ),

        moves as (
            select
                remaps.source_id,
                remaps.old_name,
                returns.source_id is not null as is_back,
                coalesce(
                    own.new_name, case when own.source_id is not null then former.old_name end
                ) as new_name
            from {{ remaps }} as remaps
            left join returns on remaps.source_id = returns.source_id and remaps.old_name = returns.old_name
            left join
                columns_now as own on remaps.source_id = own.source_id and remaps.new_name = own.last_name
            left join
                (
                    select source_id, new_name, max(old_name) as old_name
                    from returns
                    group by source_id, new_name
                ) as former
                on remaps.source_id = former.source_id
                and remaps.new_name = former.new_name
        )

    select source_id, old_name, case when not is_back then new_name end as new_name
    from moves
    where is_back or new_name is not null
{% endmacro %}


{# The entries for a check: its remap_moves(), and a remap for each rename that a policy let through. An old name
   that the table still uses is mapped only if the column that took it was renamed too, as in a swap. #}
{% macro remap_entries(outcomes, moves, remaps, live, entry_number, now) %}
    {% set definition = seawall.log_tables()["remaps"] %}
    {% set stamp = {"entry_number": entry_number, "recorded_at": now, "recorded_by": "'seawall'"} %}
    with
        migrated as (
            select *
            from {{ outcomes }}
            where change_kind = 'certain_rename' and resolution = 'auto_migrated' and parent_name is null
        )

    select
        {{ seawall.select_list(definition, dict(stamp, new_name="moves.new_name", check_id="null", write_id="null"), "remaps", seawall.parse_columns(definition)) }}
    from {{ moves }} as moves
    inner join
        {{ remaps }} as remaps on moves.source_id = remaps.source_id and moves.old_name = remaps.old_name

    union all

    select
        {{ seawall.select_list(definition, dict(
            stamp, old_name="migrated.old_column_name", new_name="migrated.column_name", remap_number=entry_number, remapped_at=now, remapped_by="'seawall'"
        ), "migrated", ["source_id", "event_id"]) }}
    from migrated
    left join
        {{ remaps }} as taken
        on migrated.source_id = taken.source_id
        and migrated.old_column_name = taken.old_name
    left join
        {{ live }} as reused
        on migrated.source_id = reused.source_id
        and migrated.old_column_name = reused.column_name
    left join
        migrated as shifted
        on migrated.source_id = shifted.source_id
        and migrated.old_column_name = shifted.column_name
    where taken.source_id is null and (reused.source_id is null or shifted.source_id is not null)
{% endmacro %}


{% macro next_remap_entry() -%}
    (select coalesce(max(entry_number), 0) + 1 from {{ seawall.log_relation("remaps") }})
{%- endmacro %}
