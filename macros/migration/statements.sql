{# Gives a planned step its `statement`, or the `problem` that would make the statement fail. #}
{% macro write_migration(step) %}
    {% set data_type = step.new_type %}
    {% if adapter.type() == "postgres" %} {% set data_type = seawall.postgres_source_type(step) %} {% endif %}
    {% set column = seawall.quoted_name(step.column_name) %}
    {% set statement = "alter table " ~ step.relation ~ (
        " add column if not exists " ~ column ~ " " if step.operation == "add" else " alter column " ~ column ~ " set data type "
    ) ~ data_type %}

    {% set problem = none %}
    {% if data_type is none %} {% set problem = "the source's column has changed again" %}
    {% elif adapter.type() == "duckdb" %}
        {% set error = seawall.fetch("select json_serialize_plan(" ~ seawall.literal(statement) ~ ") ->> 'error_message' as error")[0].error %}
        {# Only these come from binding the statement; any other is about serialising its plan. #}
        {% set problem = error.splitlines()[0] if error and "serializ" not in error | lower else none %}
    {% elif adapter.type() == "snowflake" and (data_type in ["VECTOR", "MAP", "UNKNOWN"] or not modules.re.fullmatch("[A-Z_]+([(][A-Za-z0-9_,() ]+[)])?", data_type)) %}
        {% set problem = "Seawall cannot safely write the type " ~ data_type ~ " in a statement" %}
    {% endif %}
    {% do step.update({"problem": problem, "statement": none if problem else statement}) %}
{% endmacro %}


{# The log describes a domain, an enum or a composite, but DDL needs its name. #}
{% macro postgres_source_type(step) %}
    {% if step.operation != "add" or " AS " not in step.new_type %} {% do return(step.new_type) %} {% endif %}
    {% set query %}
        select format_type(atttypid, atttypmod) as data_type
        from pg_catalog.pg_attribute
        inner join pg_catalog.pg_class as class on attrelid = class.oid
        inner join pg_catalog.pg_namespace as namespace on class.relnamespace = namespace.oid
        where
            lower(nspname) = lower({{ seawall.literal(step.source_schema) }})
            and lower(relname) = lower({{ seawall.literal(step.source_table) }})
            and attname = {{ seawall.literal(step.column_name) }}
    {% endset %}
    {% do return(seawall.fetch(query) | map(attribute="data_type") | first | default(none)) %}
{% endmacro %}


{# Runs a step's statement, records it, and leaves the outcome in the step. #}
{% macro apply_migration(step) %} {% do adapter.dispatch("apply_migration", "seawall")(step) %} {% endmacro %}

{# DDL cannot commit with its record here, so the log says first that the statement began. No later check repeats it,
   and of two jobs that overlap only one gets to begin. #}
{% macro default__apply_migration(step) %}
    {% do step.update({"outcome": "started", "problem": seawall.unfinished_migration()}) %}
    {% do seawall.begin_transaction() %}
    {% if not seawall.record_migrations([step]) %}
        {% do step.update({"problem": "another job is migrating it"}) %}
    {% elif seawall.try_fetch(step.statement) is not none %}
        {% do step.update({"outcome": "applied", "problem": none}) %}
        {% do seawall.begin_transaction() %}
        {% do seawall.record_migrations([step]) %}
    {% endif %}
{% endmacro %}

{# The statement and its record commit together, in a transaction of their own. While an ALTER waits for its lock,
   the table's readers wait behind it; hence the timeout. #}
{% macro postgres__apply_migration(step) %}
    {% set relation = seawall.literal(step.relation) ~ "::regclass" %}
    {% set block %}
        begin
            set local lock_timeout = '2s';
            lock table {{ step.relation }} in access exclusive mode;
            if {{ seawall.literal(step.held_type) }} is distinct from (
                select {{ seawall.postgres_type_name("atttypid", "atttypmod") }}
                from pg_catalog.pg_attribute
                where attrelid = {{ relation }} and attname = {{ seawall.literal(step.column_name) }}
            ) then
                raise exception 'the column changed while this job waited for the table';
            end if;
            execute {{ seawall.literal(step.statement) }};
            set local lock_timeout to default;
        exception
            when lock_not_available then
                perform set_config('seawall.problem', {{ seawall.literal(seawall.busy_destination()) }}, true);
            when others or query_canceled then
                perform set_config('seawall.problem', sqlerrm, true);
        end
    {% endset %}
    {% do seawall.begin_transaction() %}
    {% set problem = "this role may not use PL/pgSQL, which is needed to catch a failure" %}
    {% if seawall.fetch("select 1 as found from pg_catalog.pg_language where lanname = 'plpgsql' and has_language_privilege(oid, 'usage')") %}
        {% do run_query("do " ~ seawall.literal(block)) %}
        {% set problem = seawall.fetch("select current_setting('seawall.problem', true) as problem")[0].problem or none %}
    {% endif %}
    {% do step.update({"outcome": "failed" if problem else "applied", "problem": problem}) %}
    {% do seawall.commit_transaction() if problem and problem == step.last_problem else seawall.record_migrations([step]) %}
{% endmacro %}


{% macro busy_destination() %} {% do return("another session is using the table") %} {% endmacro %}


{% macro unfinished_migration() %}
    {% do return(
        "a statement on this table began and did not finish; dbt's log of that run says why."
        ~ " No check repeats it. To try again: dbt run-operation seawall.migrate"
    ) %}
{% endmacro %}
