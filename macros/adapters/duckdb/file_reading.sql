{# The columns of a scan's files together, as {columns, detail} or {error}; none if a path matches no file.

   The log's `files` table has a row for each version of a file, so only new and changed ones are opened. Its
   file_columns holds the file's `columns` and its `votes`. A row with no file_name holds the scan's stacks of states. #}
{% macro read_files(scan, table_name, is_recording) %}
    {% set log, listing = seawall.files_log(), "read_blob([" ~ seawall.literal_list(scan.patterns) ~ "])" %}
    {% set error = seawall.duckdb_describe([listing])[listing].get("error") %}
    {% if error %} {% do return({"error": error}) %} {% endif %}
    {# Listing a remote file that cannot be reached would fail where nothing can catch it. #}
    {% set is_remote = modules.re.search("://[^*]*$", scan.patterns | join) %}
    {% if is_remote and "error" in seawall.duckdb_describe([scan.text])[scan.text] %}
        {% do return(none) %}
    {% endif %}
    {% set files = seawall.list_files(scan, scan.patterns, log) %}
    {% if files == [] and scan.is_parquet and not scan.patterns[1:] %}
        {% set files = seawall.list_files(scan, [scan.patterns[0].rstrip("/") ~ "/**/*.parquet"], log) %}
    {% endif %}
    {% if files is none %} {% do return({"error": "its files cannot be listed"}) %} {% endif %}
    {% if files | map(attribute="pattern") | unique | list | length < scan.patterns | length %}
        {% do return(none) %}
    {% endif %}

    {% set memory = seawall.remembered_stacks(scan, table_name, log) %}
    {% set files = files if memory.stacks is not none or is_recording else files[-20:] %}
    {% set opened = seawall.open_files(scan, files | selectattr("is_due") | list) %}
    {% set readable, fresh = [], [] %}
    {% for file in files %}
        {% set logged, seen = fromjson(file.file_columns or "{}"), opened.get(file.file_name) %}
        {% do logged.update({"columns": seawall.in_order(logged.columns, fromjson(file.column_names))}) if logged %}
        {% if seen and "error" in seen %}
            {% do return({"error": file.file_name ~ ": " ~ seen.error}) if not seen.error.startswith("No files found") %}
        {% else %}
            {% do readable.append(dict(file, **logged)) %}
            {# A file that was only touched or copied keeps its say. #}
            {% if seen and (not logged or seen.columns.items() | list != logged.columns.items() | list) %}
                {% do readable[-1].update({"columns": seen.columns, "is_changed": true}) %}
                {% do fresh.append(readable[-1]) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {% do seawall.cast_votes(scan, fresh, memory) %}
    {% set stacks = seawall.count_votes(scan, readable, memory) %}

    {% if is_recording %}
        {% set rows, stamp = [], {"location": scan.text, "recorded_at": memory.next_time} %}
        {% for file in readable if file.is_changed %}
            {% set text = '{"columns": ' ~ seawall.ordered_json(file.columns) ~ ', "votes": ' ~ tojson(file.votes) ~ "}" %}
            {% do rows.append(dict(stamp, file_name=file.file_name, file_size=file.file_size | int, modified_at=file.modified_at, file_columns=text)) %}
        {% endfor %}
        {% do rows.append(dict(stamp, file_columns=seawall.ordered_json(stacks) if stacks else 'null')) if stacks != memory.stacks %}
        {% do seawall.append_rows("files", rows) %}
    {% endif %}
    {% do return(seawall.agreed_columns(stacks, readable)) %}
{% endmacro %}


{# The log's tables, or none where there is no `files` table yet. #}
{% macro files_log() %}
    {% set is_there = "columns" in seawall.duckdb_describe([seawall.log_relation("files")]).values() | first %}
    {% do return(seawall.log_relations() if is_there else none) %}
{% endmacro %}


{# Oldest first: a row for each file that is due to be opened, and one for each group of the rest that are alike. A web
   server may not tell when a file changed. #}
{% macro list_files(scan, patterns, log) %}
    {% set query %}
        with
            listed as (
                {% for pattern in patterns %}
                    select {{ loop.index }} as pattern, filename as file_name, size as file_size, make_timestamp(epoch_us(last_modified)) as modified_at
                    from read_blob({{ seawall.literal(pattern) }})
                    {{ "union all" if not loop.last }}
                {% endfor %}
            ),
            logged as (
                select distinct on (file_name) *
                from {{ log.files if log else "(" ~ seawall.no_rows(seawall.log_tables()["files"]) ~ ")" }}
                where location = {{ seawall.literal(scan.text) }}
                order by recorded_at desc
            ),
            compared as (
                select
                    listed.*,
                    logged.file_columns,
                    (listed.file_size, listed.modified_at) is distinct from (logged.file_size, logged.modified_at) as is_changed,
                    is_changed or file_name like 'http%://%' as is_due
                from listed
                left join logged using (file_name)
            )
        select
            pattern, is_changed, is_due, file_columns, cast(to_json(json_keys(file_columns, '$.columns')) as text) as column_names,
            min(file_name) as file_name, min(file_size) as file_size,
            cast(min(modified_at) as text) as modified_at
        from compared
        group by pattern, is_changed, is_due, file_columns, case when is_due then compared.file_name end
        order by min(compared.modified_at), min(compared.file_name)
    {% endset %}
    {% do return(seawall.try_fetch(query)) %}
{% endmacro %}


{# The scan's last stacks, or none; the type that each column with an open event had before it; and a time after its rows. #}
{% macro remembered_stacks(scan, table_name, log) %}
    {% if not log %} {% do return({"stacks": none, "accepted": {}}) %} {% endif %}
    {% set query %}
        select
            arg_max(file_columns, recorded_at) filter (where file_name is null) as stacks,
            cast(greatest({{ seawall.timestamp_literal(seawall.now()) }}, max(recorded_at) + interval 1 microsecond) as text) as next_time,
            (
                select cast(json_group_object(coalesce(old_column_name, column_name), old_type) as text)
                from {{ log.events }}
                where
                    column_name is not null
                    and old_type is not null
                    and source_id in (select source_id from {{ log.tables }} where table_name = {{ seawall.literal(table_name) }})
                    and event_id not in (select event_id from {{ log.actions }} where action = 'resolve')
            ) as accepted
        from {{ log.files }}
        where location = {{ seawall.literal(scan.text) }}
    {% endset %}
    {% set row = seawall.fetch(query) | first or {"stacks": none, "accepted": none} %}
    {% do return(dict(row, stacks=fromjson(row.stacks or "null"), accepted=fromjson(row.accepted or "{}"))) %}
{% endmacro %}


{# {file name: {columns} or {error}}. A column with no values has blank_type(), and an empty file has no columns. #}
{% macro open_files(scan, files) %}
    {% set relations, opened = {}, {} %}
    {% for file in files %}
        {% do relations.update({scan.before ~ seawall.literal(file.file_name) ~ scan.after: file}) %}
    {% endfor %}
    {% for relation, seen in seawall.duckdb_describe(relations | list).items() %}
        {% set file = relations[relation] %}
        {% if "columns" in seen %}
            {% set names = [] %}
            {% for name, data_type in seen.columns.items() if data_type in ["VARCHAR", "JSON", "JSON[]"] %}
                {% do names.append(name) if seawall.is_guessed(scan, file, name) %}
            {% endfor %}
            {# A bad line past those that DuckDB has sampled would fail where nothing can catch it. #}
            {% set call = relation if scan.before else ("read_json(" if "json" in scan.text | lower else "read_csv(") ~ relation ~ ")" %}
            {% set lenient = relation if scan.is_parquet or "ignore_errors" in call else call[:-1] ~ ", ignore_errors = true)" %}
            {% for name in seawall.blank_columns(lenient, seawall.blank_columns("(from " ~ lenient ~ " limit 100)", names)) %}
                {% do seen.columns.update({name: seawall.blank_type()}) %}
            {% endfor %}
        {% endif %}
        {% set is_empty = seen.get("columns") in [{"json": seawall.blank_type()}, {"column0": seawall.blank_type()}]
            or ("error" in seen and file.file_size == 0 and not scan.is_parquet) %}
        {% do opened.update({file.file_name: {"columns": {}} if is_empty else seen}) %}
    {% endfor %}
    {% do return(opened) %}
{% endmacro %}


{% macro blank_columns(relation, names) %}
    {% set counts, blank = [], [] %}
    {% for name in names %}
        {% do counts.append("count(nullif(cast(" ~ seawall.quoted_name(name) ~ " as text), '[]')) as c" ~ loop.index) %}
    {% endfor %}
    {% set rows = seawall.try_fetch("select " ~ counts | join(", ") ~ " from " ~ relation) if names else none %}
    {% for name in (names if rows else []) %}
        {% do blank.append(name) if rows[0]["c" ~ loop.index] == 0 %}
    {% endfor %}
    {% do return(blank) %}
{% endmacro %}


{# dbt 2's tojson() and fromjson() sort the keys, and the order of a file's columns matters. #}
{% macro ordered_json(mapping) %}
    {% set items = [] %}
    {% for key, value in mapping.items() %}
        {% do items.append(tojson(key) ~ ": " ~ tojson(value)) %}
    {% endfor %}
    {% do return("{" ~ items | join(", ") ~ "}") %}
{% endmacro %}


{% macro in_order(mapping, keys) %}
    {% set ordered = {} %}
    {% for key in keys %} {% do ordered.update({key: mapping[key]}) %} {% endfor %} {% do return(ordered) %}
{% endmacro %}
