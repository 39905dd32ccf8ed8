{# How each existing event ends, or null if it stays open. `same` is the finding that the event is about, if that is still there. #}
{% macro endings(existing, successions, findings, pairs) %}
    {% set is_still_there, has_new_version = "same.source_id is not null", "existing.has_new_contract_version" %}
    {# A new version accepts the change if it asks for it, names the event, no longer promises what the change broke,
       or lists every column but the dropped one. #}
    {% set is_accepted = has_new_version ~ " and (" ~ [
        "same.is_described",
        "(existing.is_adopted and not same.is_contract_violation)",
        "(existing.is_contract_violation and not same.is_contract_violation and existing.column_name is not null)",
        "(existing.change_type = 'column_drop' and same.is_contract_exact)",
    ] | join(" or ") ~ ")" %}
    {% set has_moved_to_contract = "same.is_described and same.is_fresh" %}
    {% set is_in_lost_struct = "existing.parent_name is not null and pairs.column_key is null" %}
    select
        existing.event_id,
        {{ seawall.first_sentence([
            ("existing.is_unwatched", "unwatched"),
            ("superseded.event_id is not null", "superseded"),
            (is_still_there ~ " and " ~ is_accepted, "contract_updated"),
            (is_still_there ~ " and " ~ has_moved_to_contract, "reverted"),
            (is_still_there ~ " or (" ~ is_in_lost_struct ~ ")", none),
            ("existing.change_type = 'access_lost'", "recovered"),
            ("existing.change_type = 'contract_mismatch' and existing.has_contract_edit", "contract_updated"),
            (has_new_version ~ " and described.source_id is not null", "contract_updated"),
            ("true", "reverted"),
        ]) }} as resolution
    from {{ existing }} as existing
    left join
        (select distinct event_id from {{ successions }}) as superseded
        on existing.event_id = superseded.event_id
    left join
        {{ findings }} as same
        on existing.source_id = same.source_id
        and existing.column_key = same.column_key
        and existing.change_type = same.change_type
    left join
        (select distinct source_id, column_key from {{ findings }} where is_described) as described
        on existing.source_id = described.source_id
        and existing.column_key = described.column_key
    left join
        {{ pairs }} as pairs
        on existing.source_id = pairs.source_id
        and existing.column_key = pairs.column_key
{% endmacro %}
