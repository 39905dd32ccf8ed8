{# What is remembered of a field, which is a column or a path inside JSON:
   rows, filled  its history, up to its last value        usual_before  the share that was filled before the latest values
   first, last   the markers of its first and last value  run           the rows without a value since then
   gap           the longest such run that ended by itself
   loss          set while it counts as gone              misfit        set while its values have another type
   tolerated     the share of misfits that is no news
   A loss began `after` a marker. Rows up to its `until`, if it has one, are no evidence that it has ended. #}
{% macro new_field() %}
    {% do return({"rows": 0, "filled": 0, "first": none, "last": none, "run": 0, "gap": 0}) %}
{% endmacro %}


{# Fewer rows than this are evidence of nothing. #}
{% macro least_rows() %} {% do return(20) %} {% endmacro %}


{% macro usual_share(field) %} {% do return(field.filled / field.rows if field.rows else 0) %} {% endmacro %}


{# How long a run must be to show a rename, or with `is_drop` a drop, which has less evidence. None if no run can. #}
{% macro needed_run(field, is_drop=false) %}
    {% set usual = seawall.usual_share(field) %}
    {% if field.rows < seawall.least_rows() or not usual or (is_drop and usual < 1 / 3 and field.get("usual_before", 0) < 0.75) %}
        {% do return(none) %}
    {% endif %}
    {% do return([50 if is_drop else seawall.least_rows(), (25 if is_drop else 12) / usual, 5 * field.gap if is_drop or usual < 0.9 else 0] | max) %}
{% endmacro %}


{% macro has_run(field, is_drop=false) %}
    {% set needed = seawall.needed_run(field, is_drop) %} {% do return(needed is not none and field.run >= needed) %}
{% endmacro %}


{# Adds the new rows to a field that is not lost. `tail` counts the rows since its last value, where that was worth a query. #}
{% macro follow_field(field, seen, tail, load) %}
    {% set run = tail.rows if tail else 0 if seen.filled else field.run + seen.rows %}
    {% if tail and tail.filled %}
        {# Rows that were null have been filled where they stand. #}
        {% do seawall.note_gap(field, tail.rows, load) %} {% do field.update({"last": tail.last, "run": 0}) %}
        {% do return(none) %}
    {% endif %}
    {% set own_rows, usual = [seen.get("rows_since_first", seen.rows) - run, seen.filled] | max, field.filled / field.rows if field.rows else 0 %}
    {# The collapse of a full column must not become what is usual: it may be a drop that began inside this load. #}
    {% if seen.filled and usual >= 0.75 and own_rows * usual >= 25 and seen.filled < own_rows * usual / 4 %}
        {% do field.update({"last": seen.last}) %}
    {% elif seen.filled %}
        {% do seawall.note_gap(field, field.run, load) if field.run %}
        {# Nor does a field's first load say much, as it may have begun inside that one. #}
        {% set is_anew = field.first == field.last and field.rows and field.first > load.began and seen.filled >= own_rows * usual + 25 %}
        {% do field.update({"rows": 0, "filled": 0, "first": seen.since}) if is_anew %}
        {% set rows, filled = field.rows + field.run + own_rows, field.filled + seen.filled %}
        {# The scale lets a long history follow a slow change. #}
        {% set scale = [1, 100000 / rows] | min %}
        {% do field.update({
            "usual_before": (field.filled / field.rows if field.rows else filled / rows) | round(3), "rows": (rows * scale) | int, "filled": (filled * scale) | int,
            "first": field.first or seen.first, "last": seen.last,
        }) %}
    {% endif %}
    {% if field.last is not none and run and (seen.filled or not field.run) %}
        {% do field.update({"since": seen.since, "unchanged_at": load.get("recorded_at")}) %}
    {% endif %}
    {% do field.update({"since": tail.since}) if tail and tail.since %}
    {% do field.update({"run": run if field.last is not none else 0}) %}
    {% do field.update({"gap": 0}) if field.gap and load.newest - field.gap_at > seawall.micros_in(90) %}
{% endmacro %}


{% macro note_gap(field, run, load) %}
    {% do field.update({"gap": [field.gap, run] | max, "gap_at": load.newest}) if run and run * 2 >= field.gap %}
{% endmacro %}


{# Whether a lost field is back, in the new rows or, by `tail`, in those that had lost it. One stray value is not enough, unless the loss
   raised no event. Half of a rename is still a rename, so while the new field `has_stand_in` values, the old one must be as full as ever. #}
{% macro is_back(field, seen, tail, is_open, has_stand_in, load) %}
    {% set loss, usual = field.loss, seawall.usual_share(field) or 1 %}
    {% set pool = [loss.get("rows", 0) + seen.rows, loss.get("filled", 0) + seen.filled] if seen.filled else [0, 0] %}
    {% set counts = ([pool] if seen.filled else []) + ([[tail.rows, tail.filled]] if tail else []) %}
    {% set proofs = [true] if seen.filled and not loss.get("is_reported") else [] %}
    {% for rows, filled in counts if rows >= seawall.least_rows() and filled %}
        {% set least = usual - (0 if has_stand_in else 0.03) - 4 * (usual * (1 - usual) / rows) ** 0.5 if loss.get("new_name") else usual / 2 %}
        {% do proofs.append(true) if filled / rows >= least %}
    {% endfor %}
    {% if not proofs %}
        {% do loss.update({"rows": pool[0], "filled": pool[1]} if pool[0] < seawall.least_rows() else {"rows": 0, "filled": 0}) if seen.rows %}
        {% do field.update({"run": field.run + seen.rows}) %}
        {% do return(false) %}
    {% endif %}
    {# A loss that a producer undid says nothing about the field's habits. #}
    {% do seawall.note_gap(field, field.run, load) if not (is_open and seen.filled) %}
    {% do field.update({"loss": none, "run": 0, "last": seen.last or tail.last}) %}
    {% do field.update({"first": seen.since}) if loss.get("new_name") and not is_open %}
    {% do return(true) %}
{% endmacro %}


{# "new" if values of another type have begun, "gone" if they have ended, or none. What the first scan finds is no news, nor is what
   someone accepted, unless a few misfits become most of them. #}
{% macro follow_type(field, seen, is_open, load) %}
    {% if field.get("misfit") and not is_open %}
        {% set misfit = field.pop("misfit") %}
        {% set has_switched = seen.parent and misfit.share > 0.5 %}
        {% do field.update({"type": misfit.type, "tolerated": 1 - misfit.share} if has_switched else {"tolerated": misfit.share}) %}
    {% endif %}
    {% do field.setdefault("type", seen.type) if seen.parent and seen.filled %}
    {% set misfits = seen.misfits | rejectattr("type", "eq", field.get("type")) | sort(attribute="count") | list %}
    {% set count, tolerated = misfits | map(attribute="count") | sum, field.get("tolerated") or 0 %}
    {% if not count %}
        {% if not (tolerated or is_open) %} {% do return(none) %} {% endif %}
        {% do field.update({"fitting": field.get("fitting", 0) + seen.filled}) %}
        {% if field.fitting < seawall.least_rows() or not (is_open or field.fitting * tolerated >= 25) %}
            {% do return(none) %}
        {% endif %}
        {# A stray value will come again, and is news only once. #}
        {% set share = (field.get("misfit") or {}).get("share", 1) %}
        {% do field.update({"misfit": none, "fitting": 0, "tolerated": 0 if not is_open else share if share < 0.1 else tolerated}) %}
        {% do return("gone" if is_open else none) %}
    {% endif %}

    {% set share = count / seen.filled %}
    {% do field.update({"fitting": 0}) %}
    {% if load.is_first or (seen.parent and not field.filled) %} {% do field.update({"tolerated": share}) %}
    {% elif is_open or not tolerated or (tolerated < 0.1 and share >= 0.5 and count >= seawall.least_rows()) %}
        {% do field.update({"misfit": dict(misfits[-1], count=count, share=share)}) %}
        {% do return(none if is_open else "new") %}
    {% endif %}
    {% do return(none) %}
{% endmacro %}
