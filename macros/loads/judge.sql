{# What a table's new rows show, from its scan's `found` and its open hidden `events`. None if the warehouse refuses a query.
   state    what the next scan starts from
   changes  the hidden changes, as rows for load_outcomes()
   endings  {event id: its resolution}
   doubts   the fields that have had no value lately, in too few rows to tell
   late     the columns that would count as dropped, were they not filled late
   refused  the JSON columns that could not be read #}
{% macro judge_load(table, load, found, events=[], documents=[]) %}
    {% set before, fields = load.before, {} %}
    {% do load.update({"newest": [found.newest, before.get("newest")] | reject("none") | sort | last or none}) %}
    {% do load.update({"began": before.get("began") or load.newest, "refused": [], "late": []}) %}
    {% set state = {"newest": load.newest, "began": load.began, "fields": fields} %}
    {% set result = {"state": state, "changes": [], "endings": {}, "doubts": [], "refused": load.refused, "late": load.late} %}
    {% if load.newest is none %} {% do return(result) %} {% endif %}

    {% set seen, paths = seawall.seen_columns(table, load, found), seawall.seen_paths(table, load, found, documents, state) if documents else {} %}
    {% if seen is none %} {% do return(none) %} {% endif %}
    {% for name, path in paths.items() %} {% do seen.setdefault(name, path) %} {% endfor %}
    {% for name in seen %}
        {% do fields.update({name: before.get("fields", {}).get(name) or seawall.new_field()}) %}
    {% endfor %}

    {% set lost, retyped = {}, {} %}
    {% for event in events if event.change_kind != "column_add" %}
        {% if event.field_name in fields %}
            {% do (retyped if event.change_kind == "type_break" else lost).update({event.field_name: event.event_id}) %}
        {# The catalog's own event has taken over. #}
        {% elif event.field_name not in table.columns and event.field_name.split(".")[0] not in table.columns %}
            {% do result.endings.update({event.event_id: "superseded"}) %}
        {% endif %}
    {% endfor %}
    {# The job that opened an event may have been killed before it wrote the state. #}
    {% for name in lost if not fields[name].get("loss") %}
        {% do fields[name].update({"loss": {"after": fields[name].last or load.newest, "is_reported": true}}) %}
    {% endfor %}

    {% do load.update({"new_fields": seawall.new_fields(fields, seen, load), "unseen_paths": []}) %}
    {% for name, path in paths.items() if name not in load.columns %}
        {% do load.unseen_paths.append(name) if path.filled and not path.is_first and not fields[name].filled %}
        {% do fields[name].update({"document": path.document}) %}
    {% endfor %}
    {% set tails = seawall.count_tails(table, load, fields, seen, seawall.tail_starts(fields, seen, lost, load)) %}
    {% if tails is none %} {% do return(none) %} {% endif %}
    {% set thinned, undone = seawall.thinned_fields(fields, seen, load), [] %}
    {% for name, field in fields.items() %}
        {% set news, tail = seen[name], tails.get(name) or seen[name].get("tail") %}
        {% set type_news = seawall.follow_type(field, news, name in retyped, load) if news.misfits or field.get("tolerated") or field.get("misfit") or name in retyped else none %}
        {% do result.changes.append(seawall.hidden_type_change(name, field, news, load)) if type_news == "new" %}
        {# A first scan reads old rows too, which prove nothing about today. #}
        {% do result.endings.update({retyped[name]: "reverted"}) if type_news == "gone" and not load.is_first %}
        {% set new_name = (field.get("loss") or {}).get("new_name") %}
        {% if not field.get("loss") %}
            {% do seawall.follow_field(field, news, tail, load) if name not in thinned %}
        {% elif load.is_first %} {% do field.loss.update({"until": load.newest}) %}
        {% elif seawall.is_back(field, news, tails.get(name), name in lost, seen.get(new_name, {}).get("filled"), load) %}
            {% do result.endings.update({lost[name]: "reverted"}) if name in lost %}
            {% do undone.append(new_name) if new_name in fields and (name in lost or name in table.remaps) %}
            {% do load.new_fields.append(name) if new_name and name not in lost %}
        {% endif %}
    {% endfor %}
    {# The new name of a rename that is undone goes quietly, unless the contract has moved on to it. #}
    {% for name in undone if not fields[name].get("loss") and name | lower not in load.get("promised", []) | map("lower") | list %}
        {% do fields[name].update({"loss": {"after": fields[name].last}}) %}
    {% endfor %}

    {% set changes = seawall.lost_fields(table, load, fields, seen, thinned) if not load.is_first else [] %}
    {% if changes is none %} {% do return(none) %} {% endif %}
    {% do result.changes.extend(changes + seawall.added_paths(fields, seen, changes, load)) %}
    {% for name, field in fields.items() if not field.get("loss") %}
        {% do seawall.follow_field(field, seen[name], none, load) if name in thinned %}
        {# A field that was gone before the first scan is part of the baseline. #}
        {% if field.run and (load.is_first or seen[name].get("is_first")) and field.run >= seawall.least_rows() %}
            {% do field.update({"loss": {"after": field.last}}) %}
        {% elif seen[name].rows and not load.is_first and field.run > field.gap and field.run >= 5 and field.rows >= seawall.least_rows() and seawall.usual_share(field) >= 0.9 %}
            {% do result.doubts.append(name) %}
        {% endif %}
    {% endfor %}
    {% do return(result) %}
{% endmacro %}


{# {column: the marker after which its rows are worth counting again}. The scan alone cannot tell how many rows came after a
   column's last value, nor whether earlier ones have been filled since. #}
{% macro tail_starts(fields, seen, lost, load) %}
    {% set starts = {} %}
    {% for name, field in fields.items() if name in load.columns %}
        {% set news, last = seen[name], seen[name].last or field.last %}
        {% set most = news.rows - news.filled + (0 if news.filled else field.run) %}
        {% if name in lost %} {% do starts.update({name: field.loss.get("until") or field.loss.after}) %}
        {% elif most and last is not none and last < load.newest and news.rows and not field.get("loss") %}
            {% set needed = 1 if load.is_first else seawall.needed_run(field, is_drop=not load.new_fields) %}
            {% do starts.update({name: last}) if needed is not none and most >= needed %}
        {% endif %}
    {% endfor %}
    {% do return(starts) %}
{% endmacro %}


{# The columns that were always filled and now are in only some rows, beside a new column: perhaps a rename in the middle of a load. #}
{% macro thinned_fields(fields, seen, load) %}
    {% set names = [] %}
    {% for name, field in (fields.items() if load.new_fields else []) if name in load.columns and not field.get("loss") %}
        {% set news = seen[name] %}
        {% if news.last == load.newest and news.rows - news.filled >= seawall.least_rows() and field.rows >= seawall.least_rows() and seawall.usual_share(field) >= 0.98 %}
            {% do names.append(name) %}
        {% endif %}
    {% endfor %}
    {% do return(names) %}
{% endmacro %}


{# The renames and drops, or none if the warehouse refuses a query. #}
{% macro lost_fields(table, load, fields, seen, thinned) %}
    {% set suspects, changes = [], [] %}
    {% for name, field in fields.items() if not field.get("loss") and not seen[name].get("is_first") and (name in thinned or (seen[name].rows and field.run and seawall.has_run(field))) %}
        {% do suspects.append(name) %}
    {% endfor %}
    {% set renames = seawall.find_renames(table, load, fields, seen, suspects, thinned) if suspects else {} %}
    {% if renames is none %} {% do return(none) %} {% endif %}

    {% for name in suspects %}
        {% set field, rename = fields[name], renames.get(name, {}) %}
        {% set is_lost = rename.get("is_rename") %}
        {% if not is_lost and name not in thinned and seawall.has_run(field, is_drop=true) %}
            {% set habits = seawall.read_habits(table, load, name, field) if name in load.columns else {"gap": 0, "is_late": false} %}
            {% if habits is none %} {% do return(none) %} {% endif %}
            {% do seawall.note_gap(field, habits.gap, load) %}
            {% do field.update({"loss": {"after": field.last}}) if habits.is_late %}
            {% do load.late.append(name) if habits.is_late %}
            {% set is_lost = not habits.is_late and seawall.has_run(field, is_drop=true) %}
        {% endif %}
        {% if is_lost %}
            {% do field.update({"loss": {"after": load.start if name in thinned else field.last, "is_reported": true, "new_name": rename.name if rename.get("is_rename") else none}}) %}
            {% do field.loss.update({"until": load.newest}) if name in thinned %}
            {% do changes.append(seawall.hidden_loss(name, field, seen, rename, name in thinned, load)) %}
        {% endif %}
    {% endfor %}
    {% do return(changes) %}
{% endmacro %}


{# What a column's earlier rows say against a drop:
   gap      the longest run without a value before the first scan, as when each load brings one kind of record
   is_late  whether they are far fuller now than they were on arrival #}
{% macro read_habits(table, load, name, field) %}
    {% set micros, start = seawall.marker_micros(load.marker, load.marker.sql), [field.first - 1, field.last - seawall.micros_in(90)] | max %}
    {% set query %}
        select max(gap) as gap, sum(settled_rows) as settled_rows, sum(settled_values) as settled_values
        from (
            select
                sum(case when filled = 0 and loaded_at <= {{ load.began }} then row_count else 0 end) as gap,
                sum(case when loaded_at < {{ field.last }} then row_count else 0 end) as settled_rows,
                sum(case when loaded_at < {{ field.last }} then filled else 0 end) as settled_values
            from (
                select *, sum(filled) over (order by loaded_at rows between unbounded preceding and current row) as values_so_far
                from (
                    select {{ micros }} as loaded_at, count(*) as row_count, {{ seawall.count_where(load.columns[name].is_filled) }} as filled
                    from {{ table.relation }}
                    where {{ seawall.rows_since(dict(load, newest=field.last), start) }}
                    group by 1
                ) as loads
            ) as running
            where values_so_far > 0
            group by values_so_far
        ) as stretches
    {% endset %}
    {% set rows = seawall.read_rows(table, query) %}
    {% if not rows %} {% do return(none) %} {% endif %}
    {% set found, on_arrival = seawall.whole_numbers(rows[0]), 1 - field.get("usual_before", 1) %}
    {% set settled = 1 - found.settled_values / found.settled_rows if (found.settled_rows or 0) >= seawall.least_rows() else 1 %}
    {% do return({"gap": found.gap or 0, "is_late": on_arrival - settled >= 0.1 and settled < on_arrival / 2}) %}
{% endmacro %}
