{# The columns that seawall.source() gives, or none where it has nothing to go by: the source is not watched, or
   its table cannot be read. #}
{% macro planned_columns(source_name, table_name) %}
    {% set is_unit_test = model.get("resource_type") == "unit_test" %}
    {% if not seawall.has_graph() or adapter.type() not in ["duckdb", "postgres", "snowflake"] %}
        {% do return(none) %}
    {% endif %}

    {% set plans, sources = seawall.shield_plans(), seawall.declared_sources() %}
    {% set source_id = source_name ~ "." ~ table_name %}
    {% if model.get("package_name") ~ "." ~ source_id in plans %}
        {% set source_id = model.package_name ~ "." ~ source_id %}
    {% endif %}
    {% if source_id not in plans and sources | selectattr("source_id", "eq", source_id) | list %}
        {# A call through a macro of the project's own, which the graph does not show. #}
        {% do plans.update(seawall.read_plans(sources | rejectattr("source_id", "in", plans) | list)) %}
    {% endif %}

    {% set plan = plans.get(source_id) %}
    {% if not plan %} {% do return(none) %} {% endif %}
    {# A fixture written in SQL may give only some of the columns. #}
    {% if is_unit_test and plan | map(attribute="column_name") | sort == plan | map(attribute="output_name") | map("string") | sort %}
        {% do return(none) %}
    {% endif %}
    {% set columns = plan | selectattr("output_name") | list %}
    {% if not columns and seawall.is_active() and seawall.reason_to_hold(model) %}
        {% do return(none) %}
    {% endif %}
    {% if not columns %}
        {% do seawall.fail(
            source_id ~ " has none of the columns that it promised, so seawall.source() has nothing to select."
            ~ " `seawall events " ~ seawall.shell_word(source_id) ~ "` shows what changed."
        ) %}
    {% endif %}
    {% do return(columns) %}
{% endmacro %}


{# Gives a unit test the graph that prepare_shields() left for it. #}
{% macro has_graph() %}
    {% if model.get("resource_type") == "unit_test" and "nodes" not in graph %}
        {% do graph.update(adapter.config.vars.to_dict().get("seawall_graph", {})) %}
    {% endif %}
    {% do return("nodes" in graph) %}
{% endmacro %}


{# The hook's part, once the check is recorded. It runs no statement unless a model calls seawall.source(). #}
{% macro prepare_shields() %}
    {# A unit test has an empty `graph` of its own. The project's vars are the one dict that it shares with the hook. #}
    {% do seawall.run_state() %}
    {% do adapter.config.vars.to_dict().update({"seawall_graph": graph}) %}
    {% if seawall.run_state().get("verdict") and seawall.shield_plans() %}
        {% do seawall.publications() %}
    {% endif %}
{% endmacro %}


{# {source id: the rows of its column_plan()}, read once per invocation. #}
{% macro shield_plans() %}
    {% set state = seawall.run_state() %}
    {% if "plans" not in state %}
        {% set wanted = {} %}
        {% for node in graph.nodes.values() if "macro.seawall.source" in node["depends_on"]["macros"] %}
            {% for parent in node["depends_on"]["nodes"] %}
                {% do wanted.update({parent: true}) %}
            {% endfor %}
        {% endfor %}
        {% set sources = seawall.declared_sources() | selectattr("unique_id", "in", wanted) | list %}
        {% do state.update({"plans": seawall.read_plans(sources) if sources else {}}) %}
    {% endif %}
    {% do return(state.plans) %}
{% endmacro %}


{% macro read_plans(sources) %}
    {% set plans = {} %}
    {% for source in sources %} {% do plans.update({source.source_id: []}) %} {% endfor %}
    {% set query %}
        {{ seawall.shield_inputs(sources, seawall.is_recording_target() and seawall.log_exists()) }}
        select * from ({{ seawall.column_plan("shield_live", "shield_fields", "shield_remaps", "shield_events") }}) as column_plan
        order by output_number
    {% endset %}
    {% for row in seawall.fetch(query) %} {% do plans[row.source_id].append(row) %} {% endfor %}
    {% do seawall.commit_statement() %}
    {% do return(plans) %}
{% endmacro %}


{# The start of a statement: CTEs for the sources, and their live columns, promised fields, events and remaps. #}
{% macro shield_inputs(sources, has_record) %}
    {% set log, rows = seawall.log_relations(), [] %}
    {% set address = "source_id text, database_name text, schema_name text, table_name text, external_location text" %}
    {% set keys = seawall.parse_columns(address) | list %}
    {% for source in sources %}
        {% do rows.append(tojson(dict(source.items() | selectattr(0, "in", keys)))) %}
    {% endfor %}
    {# Joins between these CTEs have no statistics, and nested loops over them would be quadratic. #}
    {{ "set local enable_nestloop = off; set local jit = off;" if adapter.type() == "postgres" }}
    with
        shield_sources as ({{ seawall.json_rows(address, rows) }}),
        shield_live as (
            {{ seawall.checked_columns("shield_sources") if seawall.run_state().get("verdict") else seawall.catalog_now("shield_sources", sources) }}
        ),
        {% if has_record %}
            shield_fields as (
                select entries.source_id, fields.field_name, fields.field_number, fields.renamed_from
                from ({{ seawall.by_recency(log.sources) }}) as entries
                inner join {{ log.contract_fields }} as fields on entries.contract_id = fields.contract_id
                where
                    entries.recency = 1
                    and fields.parent_name is null
                    and entries.source_id in (select source_id from shield_sources)
            ),
            shield_events as (
                {{ seawall.plan_events(log.events, log.actions) }}
                and events.source_id in (select source_id from shield_sources)
            ),
            shield_remaps as (
                {{ seawall.remaps_in_force(log.remaps, "shield_live", "(select * from shield_events where resolution is null)") }}
            )
        {% else %}
            shield_fields as ({{ seawall.declared_fields(sources) }}),
            shield_events as ({{ seawall.no_rows(seawall.outcome_columns()) }}),
            shield_remaps as ({{ seawall.declared_remaps("shield_live", "shield_fields") }})
        {% endif %}
{% endmacro %}


{# The live columns by the last check. #}
{% macro checked_columns(wanted) %}
    {% set log = seawall.log_relations() %}
    select looks.source_id, logged.column_name, logged.column_number, logged.data_type
    from ({{ seawall.by_recency(log.tables) }}) as looks
    inner join
        {{ log.columns }} as logged
        on looks.source_id = logged.source_id
        and looks.fingerprint = logged.fingerprint
    where
        looks.recency = 1
        and looks.state = 'present'
        and logged.parent_name is null
        and looks.source_id in (select source_id from {{ wanted }})
{% endmacro %}


{# The live columns in an invocation that makes no check, and may write nothing. #}
{% macro catalog_now(wanted, sources) %}
    {% set schemas = {} %}
    {% for source in sources if not source.external_location %}
        {% do schemas.setdefault(source.database_name, {}).update({source.schema_name: true}) %}
    {% endfor %}
    with
        seen as (
            {{ seawall.no_rows(seawall.catalog_columns()) }}
            {% for query in adapter.dispatch("catalog_queries", "seawall")(schemas, sources) %}
                union all
                ({{ query }})
            {% endfor %}
        )
    select observed.source_id, seen.column_name, seen.column_number, seen.data_type
    from ({{ seawall.observed_tables(wanted, "seen") }}) as observed
    inner join
        seen
        on observed.database_name = seen.database_name
        and observed.schema_name = seen.schema_name
        and observed.table_name = seen.table_name
    where observed.state = 'present' and seen.column_name is not null
{% endmacro %}


{# The fields of each source's highest live contract, as the project has it. #}
{% macro declared_fields(sources) %}
    {% set rows, keys = [], ["field_name", "field_number", "renamed_from"] %}
    {% for source in sources if source.columns is not none or source.file_hash %}
        {% set versions = seawall.declared_versions(source, seawall.resolve_entry(source)) %}
        {% set followed = seawall.versions_in_force(versions, [], {}).entry.contract_id %}
        {% for version in versions if version.contract_id == followed %}
            {% for field in version.fields if "parent_name" not in field %}
                {% do rows.append(tojson(dict(field.items() | selectattr(0, "in", keys), source_id=source.source_id))) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% set definition = "source_id text, field_name text, field_number integer, renamed_from text" %}
    {{ seawall.json_rows(definition, rows) if rows else seawall.no_rows(definition) }}
{% endmacro %}
