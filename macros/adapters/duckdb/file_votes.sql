{# How many files become one table. A file votes for each column's state: its type, or none if the file lacks it. A column
   has a stack of the states that some file still votes for, in the order of their arrival, and shows the top one. So a
   drifted file counts until it is fixed or removed, whatever follows it, and files like the older ones change nothing. #}
{# Whether DuckDB guesses the column's type from its values, as in CSV, JSON and the names of hive folders. #}
{% macro is_guessed(scan, file, name) %}
    {% do return(not scan.is_parquet or "/" ~ name ~ "=" in "/" ~ file.file_name.replace("\\", "/")) %}
{% endmacro %}


{# Gives each newly read file its `votes`. At first sight the newest file is the baseline, so that an old oddity cannot hide
   a new one; but the first by name, which DuckDB goes by, keeps its say. #}
{% macro cast_votes(scan, files, memory) %}
    {% set filled = files | selectattr("columns") | list %}
    {% set first = filled | sort(case_sensitive=true, attribute="file_name") | first %}
    {% for file in files %}
        {% set votes = {} %}
        {% if memory.stacks is not none %}
            {% for name in memory.stacks if file.columns %} {% do votes.update({name: none}) %} {% endfor %}
            {% do votes.update(file.columns) %}
        {% elif file.columns %}
            {% set newest = filled[-1] %}
            {% for name in first.columns if file == newest %} {% do votes.update({name: none}) %}
            {% endfor %}
            {% for name, data_type in file.columns.items() %}
                {% set agrees = newest.columns.get(name) == data_type or (name in newest.columns and seawall.is_guessed(scan, file, name)) %}
                {% do votes.update({name: data_type}) if agrees or file == first %}
            {% endfor %}
        {% endif %}
        {% do file.update({"votes": votes}) %}
    {% endfor %}
{% endmacro %}


{# {column: its stack}. Files with no rows leave the stacks as they were. #}
{% macro count_votes(scan, files, memory) %}
    {% set votes, guessed, stacks = {}, {}, {} %}
    {% for file in files %}
        {% for name, state in file.votes.items() if state not in votes.get(name, []) %}
            {% do votes.setdefault(name, []).append(state) %}
            {% do guessed.update({name: seawall.is_guessed(scan, file, name)}) %}
        {% endfor %}
    {% endfor %}
    {% for name, states in votes.items() %}
        {# What an open event would go back to lies at the bottom, even if no file had it for a while. #}
        {% set old = ([memory.accepted[name]] if name in memory.accepted else []) + (memory.stacks or {}).get(name, []) %}
        {% do stacks.update({name: seawall.next_stack(old, states, guessed[name])}) %}
    {% endfor %}
    {% do return(stacks or memory.stacks) %}
{% endmacro %}


{% macro next_stack(old, votes, is_guessed) %}
    {% set states, kept, new = votes | reject("eq", seawall.blank_type()) | list, [], [] %}
    {% if states in [[], [none]] and states != votes %}
        {% do return((old | select | list or [seawall.blank_type()])[-1:] + states) %}
    {% endif %}
    {% for held in old %}
        {% for state in states if seawall.fits_type(state, held, false) %}
            {% do kept.append(held) if held not in kept %}
        {% endfor %}
    {% endfor %}
    {% for state in states %}
        {% set holders = [] %}
        {% for held in kept + new if seawall.fits_type(state, held, is_guessed) %}
            {% do holders.append(held) %}
        {% endfor %}
        {% do new.append(state) if not holders %}
    {% endfor %}
    {# Of states that arrive together, the harmless must not hide the others. #}
    {% set harmless = seawall.wider_types(old[0], new | select | list) if old and old[0] and new[1:] else [] %}
    {% do return(kept + harmless + new | select | reject("in", harmless) | list + new | reject | list) %}
{% endmacro %}


{# Whether a file's state is no evidence against `held`. Whole numbers are none against a guess of DOUBLE. #}
{% macro fits_type(state, held, is_guessed) %}
    {% if state == held or not state or not held %} {% do return(state == held) %} {% endif %}
    {% set pattern = modules.re.escape(state).replace(seawall.blank_type(), ".+").replace("JSON\\[\\]", ".+\\[\\]") %}
    {% if is_guessed %}
        {% set pattern = "VARCHAR|" ~ pattern.replace("BIGINT", "(?:BIGINT|DOUBLE)").replace("DATE", "(?:DATE|TIMESTAMP)") %}
    {% endif %}
    {% do return(state != "JSON[]" and modules.re.match("(?:" ~ pattern ~ ")$", held) is not none) %}
{% endmacro %}


{% macro wider_types(old_type, types) %}
    {% set query %}
        with
            typed as (select unnest([{{ seawall.literal_list([old_type] + types) }}]) as data_type),
            attributes as ({{ seawall.type_attributes("typed") }})
        select became.data_type
        from attributes as was, attributes as became
        where was.data_type = {{ seawall.literal(old_type) }} and {{ seawall.keeps_every_value("was", "became") }}
    {% endset %}
    {% do return(types | select("in", seawall.fetch(query) | map(attribute="data_type") | list) | list) %}
{% endmacro %}


{# {columns, detail}: each column's top state, in the order of a file that has them all, and where the files differ. #}
{% macro agreed_columns(stacks, files) %}
    {% set tops, columns, details, by_name = {}, {}, [], files | sort(case_sensitive=true, attribute="file_name") %}
    {% for name, stack in (stacks or {}).items() %}
        {% do tops.update({name: stack[-1]}) if stack[-1] %}
        {% for file in by_name if stack[1:] and file.votes.get(name, "") == stack[-1] %}
            {% do details.append(file.file_name ~ (" has " ~ name ~ " as " ~ stack[-1] if stack[-1] else " lacks " ~ name)) if loop.first %}
        {% endfor %}
    {% endfor %}
    {% for file in by_name if not tops | reject("in", file.columns) | list %}
        {% for name in file.columns if name in tops %}
            {% do columns.update({name: tops[name]}) %}
        {% endfor %}
        {% break %}
    {% endfor %}
    {% do return({"columns": columns or tops, "detail": "its files differ: " ~ details[:5] | join(", ") if details else none}) %}
{% endmacro %}
