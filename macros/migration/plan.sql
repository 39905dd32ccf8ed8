{% macro wanted_migration_columns() %}
    {% do return("event_id text, change_kind text, column_name text, new_type text, database_name text,
        schema_name text, table_name text") %}
{% endmacro %}


{# What stands in the way of altering a table. With no `operation` it stops every change, and with no column it
   concerns them all. Each reason follows the table's name. #}
{% macro migration_obstacle_columns() %}
    {% do return("database_name text, schema_name text, table_name text, column_name text, operation text, reason text") %}
{% endmacro %}


{# For each wanted change, the `operation` that its destination needs (add, widen or none) and the `problem` that
   forbids it. The destination's real column decides, so nothing is narrowed and nothing is done twice. #}
{% macro migration_plan(wanted, catalog, obstacles, types) %}
    with
        known_tables as (
            select database_name, schema_name, table_name
            from {{ catalog }}
            where table_name is not null
            union distinct
            select database_name, schema_name, table_name
            from {{ obstacles }}
        ),

        {# A name is matched exactly, else without case. #}
        matches as (
            select
                wanted.event_id,
                wanted.change_kind,
                wanted.new_type,
                wanted.column_name as source_column,
                wanted.schema_name || '.' || wanted.table_name as written_name,
                found.database_name,
                found.schema_name,
                found.table_name,
                existing.column_name,
                existing.data_type,
                row_number() over (
                    partition by wanted.event_id
                    order by
                        case when found.schema_name = wanted.schema_name then 1 else 2 end,
                        case when found.table_name = wanted.table_name then 1 else 2 end,
                        case when existing.column_name = wanted.column_name then 1 else 2 end,
                        found.schema_name,
                        found.table_name,
                        existing.column_name
                ) as choice
            from {{ wanted }} as wanted
            left join
                known_tables as found
                on lower(wanted.database_name) = lower(found.database_name)
                and lower(wanted.schema_name) = lower(found.schema_name)
                and lower(wanted.table_name) = lower(found.table_name)
            left join
                {{ catalog }} as existing
                on found.database_name = existing.database_name
                and found.schema_name = existing.schema_name
                and found.table_name = existing.table_name
                and lower(wanted.column_name) = lower(existing.column_name)
        ),

        compared as (
            select
                matches.*,
                case
                    when matches.column_name is null
                    then case when matches.change_kind = 'column_add' then 'add' end
                    when
                        matches.data_type = matches.new_type
                        or {{ seawall.keeps_every_value("needed", "held") }}
                    then 'none'
                    when {{ seawall.keeps_every_value("held", "needed") }}
                    then 'widen'
                end as operation,
                {{ seawall.dialect("can_widen", "held", "needed") }} as can_widen
            from matches
            left join {{ types }} as held on matches.data_type = held.data_type
            left join {{ types }} as needed on matches.new_type = needed.data_type
            where matches.choice = 1
        ),

        hindered as (
            select compared.event_id, min(obstacles.reason) as reason
            from compared
            inner join
                {{ obstacles }} as obstacles
                on compared.database_name = obstacles.database_name
                and compared.schema_name = obstacles.schema_name
                and compared.table_name = obstacles.table_name
            where
                (obstacles.operation is null or obstacles.operation = compared.operation)
                and (obstacles.column_name is null or obstacles.column_name = compared.column_name)
            group by compared.event_id
        )

    select
        compared.event_id,
        database_name,
        schema_name,
        table_name,
        coalesce(column_name, source_column) as column_name,
        data_type as held_type,
        operation,
        {{ seawall.first_sentence([
            ("table_name is null", "{written_name} does not exist, or this role cannot see it"),
            ("operation = 'none'", none),
            ("hindered.reason is not null", "{written_name} {hindered.reason}"),
            ("operation is null and column_name is null", "{written_name} has no column {source_column} to widen"),
            ("operation is null", "{written_name}.{column_name} is {data_type}, and changing it to {new_type} could lose values"),
            ("operation = 'widen' and not can_widen", "{written_name}.{column_name} cannot be altered from {data_type} to {new_type} on this warehouse"),
        ]) }}
        as problem
    from compared
    left join hindered on compared.event_id = hindered.event_id
{% endmacro %}
