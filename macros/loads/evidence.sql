{# Each hidden change as a row for load_outcomes(), with its evidence as the hint. `key` is the same for any job that finds it. #}
{% macro hidden_loss(name, field, seen, rename, is_thinned, load) %}
    {% set old, is_rename = seen[name], rename.get("is_rename") %}
    {% set nulls = 1 - seawall.usual_share(field) %}
    {% set rows = seawall.rows_loaded(rename.rows if is_thinned else field.run, old.since if is_thinned else field.get("since") or old.since, load) %}
    {% set hint = name ~ " is " ~ ("missing" if old.parent else "null") ~ " in all " ~ rows ~ (" that have " ~ rename.name if is_thinned else "")
        ~ "; it was " ~ ("under 1" if nulls > 0 and nulls < 0.005 else (nulls * 100) | round | int) ~ "% before." %}
    {% set change = {
        "key": "loss " ~ name ~ " " ~ field.loss.after, "parent_name": old.parent, "old_type": field.get("type") or old.type,
        "last_unchanged_at": load.get("recorded_at") if is_thinned else field.get("unchanged_at"),
    } %}
    {% if is_rename %}
        {% do return(dict(
            change, change_kind="likely_rename", column_name=rename.name, old_column_name=name, new_type=seen[rename.name].type,
            hint=hint ~ ("" if is_thinned else " " ~ rename.name ~ " is filled instead."),
        )) %}
    {% endif %}
    {% do return(dict(
        change, change_kind="column_drop", column_name=name, partner_name=rename.get("name"),
        hint=hint ~ (" It may have become " ~ rename.name ~ ", which is new." if rename else ""),
    )) %}
{% endmacro %}


{% macro hidden_type_change(name, field, seen, load) %}
    {% set misfit = field.misfit %}
    {% set share = seawall.with_commas(misfit.count) ~ " of " ~ seawall.rows_loaded(seen.rows, seen.since, load) %}
    {% do return({
        "key": "type " ~ name ~ " " ~ seen.since, "change_kind": "type_break", "column_name": name, "parent_name": seen.parent,
        "old_type": field.get("type") or seen.type, "new_type": misfit.type, "last_unchanged_at": load.get("recorded_at"),
        "hint": name ~ " has the type " ~ misfit.type ~ " in " ~ share ~ "." if seen.parent else name ~ " is null in " ~ share ~ ", as " ~ misfit.place ~ ".",
    }) %}
{% endmacro %}


{% macro hidden_add(name, seen, load) %}
    {% do return({
        "key": "add " ~ name, "change_kind": "column_add", "column_name": name, "parent_name": seen.parent, "new_type": seen.type,
        "last_unchanged_at": load.get("recorded_at"),
        "hint": name ~ " is in " ~ seawall.with_commas(seen.filled) ~ " of " ~ seawall.rows_loaded(seen.rows, seen.since, load) ~ ".",
    }) %}
{% endmacro %}


{# A marker of the user's own may be in any zone. #}
{% macro rows_loaded(count, since, load) %}
    {% set time = seawall.shown_time(seawall.moment_of(since)) %}
    {% set is_utc = load.marker.is_loaders or load.marker.kind == "instant" %}
    {% do return(seawall.with_commas(count) ~ (" row" if count == 1 else " rows") ~ " loaded since " ~ (time if is_utc else time[:10] if load.marker.kind == "date" else time[:16])) %}
{% endmacro %}
