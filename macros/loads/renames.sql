{# The fields that got their first values in the last 14 days, and after the first scan. One may be a lost field's new name. #}
{% macro new_fields(fields, seen, load) %}
    {% set names, taken = [], [] %}
    {% for field in fields.values() if field.get("loss") %}
        {% do taken.append(field.loss.get("new_name")) %}
    {% endfor %}
    {% for name, field in (fields.items() if not load.is_first else []) if seen[name].filled and name not in taken and not field.get("loss") %}
        {% do names.append(name) if not seen[name].get("is_first") and (not field.filled or field.first > [load.began, load.newest - seawall.micros_in(14)] | max) %}
    {% endfor %}
    {% do return(names) %}
{% endmacro %}


{# {lost field: {name, is_rename, rows}}: what each may have become. It is a rename only if the new field is like the old one, and
   the names or the order leave one reading. None if the warehouse refuses a query. #}
{% macro find_renames(table, load, fields, seen, suspects, thinned) %}
    {% set pairs, found = [], {} %}
    {% for old in suspects %}
        {% set offers = [] %}
        {% for new in load.new_fields if new not in suspects and (seen[new].parent is none) == (seen[old].parent is none) %}
            {% do offers.append({"old": old, "name": new, "place": loop.index, "likeness": seawall.likeness(old.split(".")[-1], new.split(".")[-1])}) %}
        {% endfor %}
        {% set offers = offers | sort(attribute="likeness", reverse=true) %}
        {% set of_its_kind = [] %}
        {% for offer in offers if seen[offer.name].kind == seen[old].kind %}
            {% do of_its_kind.append(offer) %}
        {% endfor %}
        {% set candidates = of_its_kind or offers %}
        {% do found.update({old: candidates[0] if candidates | length == 1 else {}}) %}
        {% for offer in of_its_kind[:5] | sort(attribute="place") %}
            {% set match = seawall.compare_paths(offer, fields, seen) if seen[old].parent else seawall.compare_columns(table, load, offer, fields[old], old in thinned) %}
            {% if match is none %} {% do return(none) %} {% endif %}
            {% do pairs.append(dict(offer, **match)) if match.is_alike %}
        {% endfor %}
    {% endfor %}

    {% for pair in pairs %}
        {% set news = pairs | selectattr("old", "eq", pair.old) | map(attribute="name") | list %}
        {% set olds = pairs | selectattr("name", "eq", pair.name) | map(attribute="old") | list %}
        {% set is_in_order = news | length == olds | length and seawall.place_in(news, pair.name) == seawall.place_in(olds, pair.old) %}
        {% do pair.update({"is_in_order": is_in_order, "score": pair.likeness + pair.overlap + (0.25 if is_in_order else 0)}) %}
    {% endfor %}
    {% set taken = [] %}
    {% for pair in pairs | sort(attribute="score", reverse=true) %}
        {% set rivals = pairs | selectattr("old", "eq", pair.old) | rejectattr("name", "in", taken + [pair.name]) | map(attribute="score") | list %}
        {% if pair.score >= 0.2 + ((rivals | max) if rivals and not pair.is_in_order else 0) and pair.name not in taken and not found[pair.old].get("is_rename") %}
            {% do taken.append(pair.name) %} {% do found.update({pair.old: dict(pair, is_rename=true)}) %}
        {% endif %}
    {% endfor %}
    {% for old, offer in found.items() | list if offer.get("name") in taken and not offer.get("is_rename") %}
        {% do found.pop(old) %}
    {% endfor %}
    {% do return(found) %}
{% endmacro %}


{% macro place_in(names, name) %}
    {% for other in names %} {% do return(loop.index) if other == name %} {% endfor %}
{% endmacro %}


{# Whether a new column stands in for an old one: as often filled, equal where both are, and with values of the same sort. Keys and
   categories repeat, so some of the old ones must come again, and unique values stay unique. Only counts leave the warehouse. #}
{% macro compare_columns(table, load, offer, field, is_thinned) %}
    {% set old, new, after = load.columns[offer.old], load.columns[offer.name], load.start if is_thinned else field.last %}
    {% set query %}
        with compared as (
            select
                {{ seawall.marker_micros(load.marker, load.marker.sql) }} > {{ after }} as is_later,
                {{ seawall.as_text(old) }} as old_value, {{ seawall.as_text(new) }} as new_value
            from {{ table.relation }}
            where {{ seawall.rows_since(load, after - seawall.micros_in(30)) }}
        )
        select
            count(case when is_later and old_value is null then 1 end) as gap_rows,
            count(case when is_later and old_value is null then new_value end) as new_values,
            count(case when old_value is not null then new_value end) as both_filled,
            count(case when old_value = new_value then 1 end) as both_equal,
            count(old_value) as old_values, count(distinct old_value) as old_distinct,
            count(distinct case when is_later and old_value is null then new_value end) as new_distinct,
            avg(length(old_value)) as old_length, avg(length(new_value)) as new_length,
            max(repeats.repeated) as repeated
        from compared
        cross join (select count(*) as repeated from compared where old_value is null and new_value in (select old_value from compared)) as repeats
    {% endset %}
    {% set rows = seawall.read_rows(table, query) %}
    {% if not rows %} {% do return(none) %} {% endif %}
    {% set found = seawall.whole_numbers(rows[0]) %}
    {% if not found.new_values %} {% do return({"is_alike": false}) %} {% endif %}

    {% set overlap, has_old = [found.repeated / found.new_values, 1] | min, found.old_values >= seawall.least_rows() %}
    {% set is_key = old.kind == "text" or (old.kind == "number" and (old.name | lower).endswith("id")) %}
    {% set tests = [seawall.is_as_filled(field, found.new_values, found.gap_rows), found.both_equal >= 0.9 * found.both_filled] %}
    {% do tests.append(overlap >= 0.1) if has_old and is_key and found.old_distinct * 2 <= found.old_values %}
    {% do tests.append(found.new_distinct * 2 > found.new_values) if has_old and is_key and found.old_distinct >= 0.9 * found.old_values %}
    {% do tests.append((found.old_length - found.new_length) | abs <= 2 + found.old_length / 2) if has_old and old.kind == "text" %}
    {% do return({"is_alike": false not in tests, "overlap": overlap if is_key else 0, "rows": found.new_values}) %}
{% endmacro %}


{# The same for paths, by their counts alone. A path may move to another object under its own name. #}
{% macro compare_paths(offer, fields, seen) %}
    {% set old, new = fields[offer.old], fields[offer.name] %}
    {% set is_near = seen[offer.old].parent == seen[offer.name].parent or offer.likeness == 1 %}
    {% set has_followed = new.first >= old.last or offer.likeness >= 0.3 %}
    {% do return({
        "is_alike": is_near and has_followed and old.get("type") == new.get("type") and seawall.is_as_filled(old, [new.filled, old.run] | min, old.run),
        "overlap": 0,
        "rows": old.run,
    }) %}
{% endmacro %}


{% macro is_as_filled(field, filled, rows) %}
    {% set usual = seawall.usual_share(field) %}
    {% do return((filled / rows - usual) | abs <= usual / 4 + 4 * (usual * (1 - usual) / rows) ** 0.5) %}
{% endmacro %}
