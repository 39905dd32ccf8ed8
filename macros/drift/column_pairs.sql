{# Pairs each known column with the live column that it has become, and keeps those of either side that have no
   counterpart. The evidence, strongest first: identity, name, accepted name, name without case, a contract's
   word, place and type. #}
{% macro column_pairs(known, new_columns, declared_renames) %}
    with
        live as (
            select *, {{ seawall.column_key("parent_name", "column_name") }} as live_key
            from {{ new_columns }}
            where not is_ignored
        ),

        by_name as ({{ seawall.matches_by_name(known, "live") }}),

        by_contract as ({{ seawall.matches_by_contract(known, "live", "by_name", declared_renames) }}),

        named as (
            select *
            from by_name
            union all
            select *, true
            from by_contract
        ),

        same_places as ({{ seawall.matches_by_place(known, "live", "named") }}),

        paired as (
            select source_id, column_key, live_key
            from named
            union all
            select source_id, column_key, live_key
            from same_places
            where is_rename
        ),

        added as ({{ seawall.unpaired("live", "live_key", "paired") }}),

        dropped as ({{ seawall.unpaired(known, "column_key", "paired") }}),

        partners as ({{ seawall.partners("dropped", "added", "same_places") }}),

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
                    when by_contract.live_key is not null
                    then 'certain_rename'
                    when live.column_name is not null
                    then 'likely_rename'
                end as rename_kind,
                coalesce(known.partner_name, partners.partner_name) as partner_name
            from {{ known }} as known
            left join paired on known.source_id = paired.source_id and known.column_key = paired.column_key
            left join live on paired.source_id = live.source_id and paired.live_key = live.live_key
            left join
                by_contract
                on known.source_id = by_contract.source_id
                and known.column_key = by_contract.column_key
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
                {{ seawall.matches_pattern("new_type", seawall.literal("^([^(]* AS )?(ARRAY[(])*(STRUCT|MAP|OBJECT)[(].*$")) }}
                and last_name = new_name
                and accepted_name is not null
                and accepted_type = last_type
                and {{ seawall.replace_matches("replace(last_type, 'ARRAY(', 'ARRAY ')", "[(].*[)]", "") }}
                = {{ seawall.replace_matches("replace(new_type, 'ARRAY(', 'ARRAY ')", "[(].*[)]", "") }}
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
