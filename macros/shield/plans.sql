{# The columns that seawall.source() gives, or none where it has nothing to go by: the source is not watched, or
   its table cannot be read. #}
{% macro planned_columns(source_name, table_name) %}
    {% set is_unit_test = model.get("resource_type") == "unit_test" %}
    {% if not seawall.has_graph() or not seawall.warehouse().name %} {% do return(none) %} {% endif %}

    {% set plans, sources = seawall.shield_plans(), seawall.declared_sources() %}
    {% set source_id = seawall.source_id_for(model, source_name ~ "." ~ table_name) %}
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


{% macro has_graph() %}
    {% do seawall.lend_graph_to_unit_test() if "nodes" not in graph and seawall.is_dbt_core() %}
    {% do return("nodes" in graph) %}
{% endmacro %}


{# {source id: the rows of its column_plan()}, read once per invocation. #}
{% macro shield_plans() %}
    {% set state = seawall.run_state() %}
    {% if "plans" not in state %}
        {% set wanted = {} %}
        {% for node in graph.nodes.values() if "macro.seawall.source" in node["depends_on"]["macros"] or "seawall.source" in (node["raw_code"] or "") %}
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
    {% set plans, work = {}, seawall.shield_inputs(sources, seawall.has_record()) %}
    {% for source in sources %} {% do plans.update({source.source_id: []}) %} {% endfor %}
    {% set definition = seawall.merge_columns() ~ ", column_name text, output_name text, output_number integer" %}
    {% set query %}
        select {{ seawall.select_list(definition, {}, "column_plan", ["source_id", "column_name", "output_name", "output_number"]) }}
        from ({{ seawall.column_plan(work.live, work.fields, work.remaps, work.events) }}) as column_plan
        union all
        select {{ seawall.select_list(definition, {"output_number": "0"}, "merges", seawall.parse_columns(seawall.merge_columns())) }}
        from {{ work.merges }} as merges
        order by output_number
    {% endset %}
    {% set merges = {} %}
    {% for row in seawall.run_work(work, query) %}
        {% if row.new_name %} {% do merges.setdefault(row.source_id, []).append(row) %}
        {% else %}
            {% do row.update({"expression": seawall.merged_column(row.column_name, merges[row.source_id])}) if row.source_id in merges %}
            {% do plans[row.source_id].append(row) %}
        {% endif %}
    {% endfor %}
    {% do return(plans) %}
{% endmacro %}
