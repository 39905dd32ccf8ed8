{# Where this project's record is:
   schema       of the log
   suffix       ends the name of each log table
   format       of the log, or 0 if there is none yet
   neighbour    another project, whose log is in the schema of the public models and so has their plain names #}
{% macro log_place() %}
    {% set state = seawall.run_state() %}
    {% if "log_place" not in state %} {% do state.update({"log_place": seawall.find_log()}) %} {% endif %}
    {% do return(state.log_place) %}
{% endmacro %}


{% macro log_schema() %} {% do return(seawall.log_place().schema) %} {% endmacro %}


{% macro log_exists() %} {% do return(seawall.log_place().format > 0) %} {% endmacro %}


{# A log table as it is stored, to write to. log_relations() gives the tables to read. #}
{% macro log_relation(name) %}
    {% set place = seawall.log_place() %}
    {% do return(place.schema ~ ".seawall_log_" ~ name ~ place.suffix) %}
{% endmacro %}


{# The log's tables to select from, with each source under the label that it has in this run. #}
{% macro log_relations() %}
    {% set relations, place, labels = {}, seawall.log_place(), seawall.labels() %}
    {% for name, definition in seawall.log_tables().items() %}
        {% set table = place.schema ~ ".seawall_log_" ~ name ~ place.suffix %}
        {% if labels and "source_id" in definition %}
            {% set columns = seawall.parse_columns(definition) | reject("eq", "source_id") | join(", ") %}
            {% set query = "select " ~ seawall.translated_id(labels) ~ " as source_id, " ~ columns ~ " from " ~ table %}
            {% set table = adapter.dispatch("from_item", "seawall")(query, "seawall_log_" ~ name) %}
        {% endif %}
        {% do relations.update({name: table}) %}
    {% endfor %}
    {% do return(relations) %}
{% endmacro %}


{# A temporary table. Snowflake keeps those in an ordinary schema. #}
{% macro scratch_relation(name) %}
    {% set prefix = {"duckdb": "temp.main", "postgres": "pg_temp"}.get(adapter.type()) or seawall.log_schema() %}
    {% do return(prefix ~ ".seawall_scratch_" ~ name) %}
{% endmacro %}


{# What the models read of a log table. No dbt node owns a log table, so no flag or config can rebuild one. #}
{% macro select_from_log(name) %}
    {% set definition = seawall.log_tables()[name] %}
    {% if execute and seawall.log_place().get("problem") %}
        {# An empty view would pass for a record with nothing wrong. #}
        {% do seawall.fail(seawall.log_place().problem ~ ", so its views were left as they are. dbt.log has the warehouse's error.") %}
    {% endif %}
    {% if not execute or not seawall.log_exists() %} {% do return(seawall.no_rows(definition)) %} {% endif %}

    {# A command that writes nothing, such as one with --empty, may meet a log that is not migrated yet. #}
    {% set columns, absent = [], seawall.columns_added_after(seawall.log_place().format).get(name, []) %}
    {% if absent == "all" %} {% do return(seawall.no_rows(definition)) %} {% endif %}
    {% set is_labelled = "source_id" in definition and seawall.log_place().format > 1 %}
    {% for column, kind in seawall.parse_columns(definition).items() %}
        {% if column in absent %} {% do columns.append("cast(null as " ~ kind ~ ") as " ~ column) %}
        {% elif column == "source_id" and is_labelled %}
            {% do columns.append("coalesce(labels.label, logged.source_id) as source_id") %}
        {% else %} {% do columns.append(column) %}
        {% endif %}
    {% endfor %}
    select {{ columns | join(", ") }}
    from
        {{ seawall.log_relation(name) }} as logged
        {% if is_labelled %}
            {{ seawall.left_join() }} ({{ seawall.latest_labels() }}) as labels
            on logged.source_id = labels.source_id
            {{ seawall.where_joined("logged.source_id is not null") }}
        {% endif %}
{% endmacro %}
