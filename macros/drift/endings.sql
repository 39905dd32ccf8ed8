{# How each standing event ends, or null if it stays open. `same` is the finding that the event is about, if that is still there. #}
{% macro endings(standing, successions, findings, pairs) %}
    {% set is_still_there, has_new_version = "same.source_id is not null", "standing.has_new_contract_version" %}
    {# A new version accepts the change if it asks for it, names the event, no longer promises what the change broke,
       or lists every column but the dropped one. #}
    {% set is_accepted = has_new_version ~ " and (" ~ [
        "same.is_described",
        "(standing.is_adopted and not same.is_contract_violation)",
        "(standing.is_contract_violation and not same.is_contract_violation and standing.column_name is not null)",
        "(standing.change_type = 'column_drop' and same.is_contract_exact)",
    ] | join(" or ") ~ ")" %}
    {% set has_moved_to_contract = "same.is_described and same.is_fresh" %}
    {% set is_in_lost_struct = "standing.parent_name is not null and pairs.column_key is null" %}
    select
        standing.event_id,
        {{ seawall.first_sentence([
            ("standing.is_unwatched", "unwatched"),
            ("superseded.event_id is not null", "superseded"),
            (is_still_there ~ " and " ~ is_accepted, "contract_updated"),
            (is_still_there ~ " and " ~ has_moved_to_contract, "reverted"),
            (is_still_there ~ " or (" ~ is_in_lost_struct ~ ")", none),
            ("standing.change_type = 'access_lost'", "recovered"),
            ("standing.change_type = 'contract_mismatch' and standing.has_contract_edit", "contract_updated"),
            (has_new_version ~ " and described.source_id is not null", "contract_updated"),
            ("true", "reverted"),
        ]) }} as resolution
    from {{ standing }} as standing
    left join
        (select distinct event_id from {{ successions }}) as superseded
        on standing.event_id = superseded.event_id
    left join
        {{ findings }} as same
        on standing.source_id = same.source_id
        and standing.column_key = same.column_key
        and standing.change_type = same.change_type
    left join
        (select distinct source_id, column_key from {{ findings }} where is_described) as described
        on standing.source_id = described.source_id
        and standing.column_key = described.column_key
    left join
        {{ pairs }} as pairs
        on standing.source_id = pairs.source_id
        and standing.column_key = pairs.column_key
{% endmacro %}
