{# Why a model may not build in a run whose check did not complete, or none. Only the readers of a source that could be
   paused are held. #}
{% macro unchecked_message(node) %}
    {% set state = seawall.run_state() %}
    {% if "unchecked" not in state %}
        {% set source_ids = seawall.sources_that_may_pause() %}
        {% do state.update({"unchecked": {"held": seawall.downstream_of(source_ids), "by_key": seawall.sources_by_key(source_ids)}}) %}

    {% endif %}
    {% set source_ids = state.unchecked.held.get(node.unique_id) or seawall.sources_read(node, state.unchecked.by_key) %}
    {% if not source_ids %} {% do return(none) %} {% endif %}
    {% do return(
        "Seawall stopped " ~ node.name ~ ": it reads " ~ source_ids | join(", ")
        ~ ", and this run's check did not complete, so the source was not checked.\nCause: "
        ~ (state.get("failure") or "an earlier on-run-start hook failed") ~ ". Fix that and run again."
    ) %}
{% endmacro %}


{# By the project's own entries, as the log may be out of reach, and by the pauses that the log shows if it is not. #}
{% macro sources_that_may_pause() %}
    {% set sources, rows, blocking = seawall.declared_sources(), [], [] %}
    {% set keys = ["slo_tier", "kind", "drift_policy", "problems"] + seawall.specific_rule_keys() %}
    {% for source in sources %}
        {% set policy = dict(seawall.resolve_entry(source).items() | selectattr(0, "in", keys)) %}
        {% do rows.append(dict(policy, source_id=source.source_id, revision=1, is_watched=true)) %}
        {% do blocking.append(source.source_id) if seawall.may_block(source) %}
    {% endfor %}
    {% set tables = seawall.log_tables() %}
    {% set query %}
        with
            entries as ({{ seawall.rows_query(tables.sources, rows) }}),
            no_contracts as ({{ seawall.no_rows(tables.contracts) }}),
            declared as ({{ seawall.current_sources("entries", "no_contracts") }})
        select distinct source_id
        from ({{ seawall.policies("declared") }}) as policies
        where action = 'pause_and_alert' and change_kind <> 'gate_failure'
    {% endset %}
    {% set by_policy = seawall.try_fetch(query) if rows else [] %}

    {% set is_readable = seawall.log_place().format == seawall.log_format_version() %}
    {% set logged = (seawall.logged_holds(may_fail=true) if is_readable else []) | selectattr("topic", "in", ["pause", "remap"]) | list %}
    {% do return(((sources if by_policy is none else by_policy) + logged) | map(attribute="source_id") | list + blocking) %}
{% endmacro %}
