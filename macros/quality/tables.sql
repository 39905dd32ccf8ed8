{# What the gates need to know about a table, from its columns' names, types and type families:
   relation, columns {name: {sql, key_sql, kind, ...}}, their privacy_marks(), and its load time with the span of rows
   to measure. `remaps` is {a name that models still use: the column that it now stands for}. #}
{% macro measured_table(relation, catalog_columns, details, marks, now, remaps={}) %}
    {% set kinds = {
        "exact_number": "number", "float": "number", "text": "text", "boolean": "boolean", "date": "date",
        "timestamp": "timestamp", "timestamptz": "instant", "timestampltz": "instant",
    } %}
    {% set columns = {} %}
    {# A parent's name is the shorter, so it comes before its fields. #}
    {% for column in catalog_columns | sort(attribute="column_name", case_sensitive=true) %}
        {% set parent = columns.get(column.parent_name) %}
        {% set sql = seawall.quoted_name(column.column_name) if not column.parent_name else none %}
        {% if parent and parent.sql and parent.family == "struct" %}
            {% set sql = "(" ~ parent.sql ~ ")." ~ seawall.quoted_name(column.column_name[column.parent_name | length + 1:]) %}
        {% endif %}
        {% set family = "array" if column.array_depth else column.family %}
        {% set kind = kinds.get(family, "other") %}
        {# Not every type can be compared or grouped, so as a part of a key such a column counts by its text. #}
        {% set key_sql = seawall.cast_to_text(sql, family) if sql and kind == "other" and family != "uuid" else sql %}
        {% do columns.update({column.column_name: dict(column, name=column.column_name, sql=sql, key_sql=key_sql, family=family, kind=kind)}) %}
    {% endfor %}
    {% set table = {"relation": relation, "columns": columns, "marks": marks, "remaps": {}} %}
    {% for old, new in remaps.items() if new in columns %}
        {% do table.remaps.update({old: new}) %}
    {% endfor %}
    {% do return(dict(table, **seawall.load_time(table, details, now))) %}
{% endmacro %}


{# The name that the table has for what a contract calls by this one. #}
{% macro remapped_name(table, name) %}
    {% for old, new in table.remaps.items() if (name | lower ~ ".").startswith(old | lower ~ ".") %}
        {% do return(new ~ name[old | length:]) %}
    {% endfor %}
    {% do return(name) %}
{% endmacro %}


{# A from-item in which a user's own SQL finds each remapped column under its old name too. #}
{% macro remapped_rows(table, alias) %}
    {% if not table.remaps %} {% do return(table.relation) %} {% endif %}
    {% set items = [] %}
    {% for column in seawall.row_columns(table) if column.name | lower not in table.remaps | map("lower") %}
        {% do items.append(column.sql) %}
    {% endfor %}
    {% for old, new in table.remaps.items() %}
        {% do items.append(table.columns[new].sql ~ " as " ~ seawall.quoted_name(old)) %}
    {% endfor %}
    {% do return("(select " ~ items | join(", ") ~ " from " ~ table.relation ~ ") as " ~ seawall.quoted_name(alias)) %}
{% endmacro %}


{# The column of this name, exactly or else without case, or {"skip": (outcome, reason)}. #}
{% macro measured_column(table, written) %}
    {% set name = seawall.remapped_name(table, written) if table.remaps else written %}
    {% set matches = [table.columns[name]] if name in table.columns else [] %}
    {% for column in table.columns.values() if name not in table.columns and column.name | lower == name | lower %}
        {% do matches.append(column) %}
    {% endfor %}
    {% if matches | length != 1 %}
        {% do return({"skip": ("not_evaluated", "the table has no column " ~ name)}) %}
    {% elif not matches[0].sql %}
        {% do return({"skip": ("not_evaluated", name ~ " is inside a list or a map")}) %}
    {% elif matches[0].get("is_denied") %}
        {% do return({"skip": ("error", "permission denied: this role has no SELECT on " ~ name)}) %}
    {% endif %}
    {% do return(matches[0]) %}
{% endmacro %}


{# time_column     the load-time column, or why there is none to use
   now             aware, in the column's zone
   window_start    where the rows to measure begin, or none for all
   in_window       true for those rows, or none
   fault           what is wrong with these settings #}
{% macro load_time(table, details, now) %}
    {% set zone, window = details.get("load_time_zone", "UTC"), details.get("gate_window") %}
    {% set minutes = seawall.as_minutes(window) %}
    {% set fault = none %}
    {% if zone not in modules.pytz.all_timezones %}
        {% set fault = "load_time_zone is '" ~ zone ~ "'. Use a name such as Australia/Sydney." %}
    {% elif window is not none and not 0 < (minutes or 0) < 50000000 %}
        {% set fault = "gate_window is '" ~ window ~ "'. Use a duration such as 3 days." %}
    {% endif %}
    {% set local_now = modules.pytz.utc.localize(now).astimezone(modules.pytz.timezone("UTC" if fault else zone)) %}

    {% set name = details.get("load_time_column") %}
    {% set column = seawall.time_column(table, name | string) if name else {"skip": ("not_evaluated", "the contract names no load_time_column")} %}
    {% set start = seawall.window_start(local_now, minutes, column) if minutes and not fault and "skip" not in column else none %}
    {% do return({
        "time_column": column,
        "has_load_time": name is not none,
        "now": local_now,
        "window_start": start,
        "in_window": column.sql ~ " >= " ~ seawall.moment_literal(start, column.kind) if start else none,
        "fault": fault,
    }) %}
{% endmacro %}


{% macro window_start(now, minutes, column) %}
    {% set start = now.tzinfo.normalize(now - modules.datetime.timedelta(minutes=minutes)) %}
    {% do return(seawall.start_of_day(start, 0) if column.kind == "date" else start) %}
{% endmacro %}


{# True for the rows whose time in this column is at most so many minutes ago. #}
{% macro loaded_within(table, minutes, column) %}
    {% do return(column.sql ~ " >= " ~ seawall.moment_literal(seawall.window_start(table.now, minutes, column), column.kind)) %}
{% endmacro %}


{% macro time_column(table, name) %}
    {% set column = seawall.measured_column(table, name) %}
    {% if "skip" in column or column.kind in ["date", "timestamp", "instant"] %}
        {% do return(column) %}
    {% endif %}
    {% do return({"skip": ("not_evaluated", name ~ " is " ~ column.data_type ~ ", and a load time must be a date or a timestamp")}) %}
{% endmacro %}


{# Midnight, `days` after the day of an aware datetime, in its zone. #}
{% macro start_of_day(moment, days) %}
    {% set day = modules.datetime.datetime(moment.year, moment.month, moment.day) + modules.datetime.timedelta(days=days) %}
    {% do return(modules.pytz.timezone(moment.tzinfo.zone).localize(day)) %}
{% endmacro %}


{# True for the rows loaded on the day that is `days_ago` before today. #}
{% macro loaded_on(table, days_ago) %}
    {% set column = table.time_column %}
    {% set start, end = seawall.start_of_day(table.now, -days_ago), seawall.start_of_day(table.now, 1 - days_ago) %}
    {% do return(
        column.sql ~ " >= " ~ seawall.moment_literal(start, column.kind) ~ " and " ~ column.sql ~ " < " ~ seawall.moment_literal(end, column.kind)
    ) %}
{% endmacro %}
