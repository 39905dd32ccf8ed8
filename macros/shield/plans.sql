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
    {% if not plan %}
        {% do return(seawall.fixture_columns(source_id) if is_unit_test else none) %}
    {% endif %}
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
            ~ " `seawall events " ~ seawall.shell_word(source_id) ~ seawall.target_flag() ~ "` shows what changed."
        ) %}
    {% endif %}
    {% do return(columns) %}
{% endmacro %}


{# With no table to go by, a unit test gets its fixture's columns, and each that the contract renamed under its old name too. #}
{% macro fixture_columns(source_id) %}
    {% set source, columns = seawall.source_place(source_id), [] %}
    {% set fields = seawall.followed_fields(source) if source else [] %}
    {% for field in fields if field.renamed_from and "." not in field.field_name and field.renamed_from not in fields | map(attribute="field_name") %}
        {% do columns.append({"output_name": seawall.resolved_name(field.renamed_from), "column_name": seawall.resolved_name(field.field_name)}) %}
    {% endfor %}
    {% do return([{"expression": "*"}] + columns if columns else none) %}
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
