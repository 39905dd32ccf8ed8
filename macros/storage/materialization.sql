{# In a target that Seawall leaves alone its models build nothing, and a ref() to one gives no rows. #}
{% macro public_materialization() %}
    {% if execute and project_name != "seawall" and model.config.materialized not in ["seawall_view", "ephemeral"] and seawall.log_place().neighbour %}
        {% do seawall.fail(
            "Building " ~ model.name ~ " would replace the view of project " ~ seawall.log_place().neighbour
            ~ ". Give this project's a schema of its own: models: {seawall: {+schema: seawall_" ~ project_name ~ "}}."
        ) %}
    {% endif %}
    {% if seawall.is_recording_target() %} {% do return("seawall_view") %} {% endif %}
    {# Development often has one schema for all, where dbt would refuse a second model called `contracts`. #}
    {% do config(alias="seawall_" ~ model.name) %}
    {% do return("ephemeral") %}
{% endmacro %}


{# dbt's unit tests need their inputs to exist, so these are views in Seawall's own project only. #}
{% macro internal_materialization() %}
    {% do return("seawall_view" if project_name == "seawall" else "ephemeral") %}
{% endmacro %}


{# How Seawall's models refer to each other. Under --empty a plain ref() has no rows, and a view built from it would hide the record until the next run. #}
{% macro input(name) %}
    {% set relation = ref("seawall", name) %}
    {% set is_view = execute and project_name != "seawall" and not relation.is_cte %}
    {% do return((seawall.own_view(relation) if is_view else relation).render()) %}
{% endmacro %}


{# The name of one of Seawall's views, which gives way to a neighbour's. #}
{% macro view_name(alias) %}
    {% do return(alias ~ (seawall.project_suffix() if seawall.log_place().neighbour else "")) %}
{% endmacro %}


{% macro own_view(relation) %}
    {% do return(relation.incorporate(path={"identifier": seawall.view_name(relation.identifier)})) %}
{% endmacro %}


{# dbt's own view swaps three relations by fixed names, so two jobs that overlap would break each other.
   This replaces the view in one statement. #}
{% materialization seawall_view, default %}
    {% set view = seawall.own_view(this).incorporate(type="view") %}
    {% set existing = load_cached_relation(view) %}
    {# A project can force this on a target that does not record, which may share its schema with one that does. #}
    {% if existing and not seawall.is_recording_target() %}
        {% do store_raw_result(name="main", message="OK", code="OK", rows_affected=0) %}
        {% do return({"relations": [existing]}) %}
    {% endif %}

    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {% if existing is not none and (not existing.is_view or should_full_refresh()) %}
        {% do adapter.drop_relation(existing) %}
    {% endif %}
    {{ run_hooks(pre_hooks, inside_transaction=true) }}

    {% if adapter.type() == "postgres" %} {% do seawall.lock_log() %} {% endif %}
    {# With COPY GRANTS a view gets none of its schema's future grants, which a new one needs. #}
    {% set has_grants_to_keep = adapter.type() == "snowflake" and existing and existing.is_view and not should_full_refresh() %}
    {% call statement("main") %}
        create or replace view {{ view }} {{ "copy grants" if has_grants_to_keep }} as ({{ modules.re.sub("\\s*\\n\\s*", "\n", sql) }})
    {% endcall %}

    {% do apply_grants(view, config.get("grants"), should_revoke=existing is not none) %}
    {% do persist_docs(view, model) %}
    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {% do adapter.commit() %}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {% do return({"relations": [view]}) %}
{% endmaterialization %}


{# A +materialized directly under a project's `models:` overrides a package's own, and a table would go stale
   between builds. This post-hook puts the view back. #}
{% macro keep_as_view() %}
    {% if execute and project_name != "seawall" and seawall.can_become_view(model.config) %}
        drop table {{ this }};
        create view {{ this }} as ({{ sql }})
    {% endif %}
{% endmacro %}


{# After the post-hook, dbt-postgres would comment on the table that is no longer there. #}
{% macro can_become_view(node_config) %}
    {% set is_commented = adapter.type() == "postgres" and (node_config.get("persist_docs") or {}).get("relation") %}
    {% do return(node_config.get("materialized") in ["table", "incremental"] and not is_commented) %}
{% endmacro %}


{% macro warn_if_views_are_overridden() %}
    {% set settings = graph.nodes.get("model.seawall.drift_events", {}).get("config") %}
    {% if settings and settings.materialized not in ["seawall_view", "view"] and not seawall.can_become_view(settings) %}
        {% do seawall.warn(
            "this project's +materialized: " ~ settings.materialized ~ " also applies to Seawall's models, which must be views to"
            ~ " stay current. Add under models: in dbt_project.yml:\n"
            ~ "  seawall: {+materialized: ephemeral, marts: {+materialized: seawall_view}}"
        ) %}
    {% endif %}
{% endmacro %}
