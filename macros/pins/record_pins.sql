{# Every check asks this, so it is small and errs towards yes. #}
{% macro may_have_pins() %}
    {% set state = seawall.run_state() %}
    {% set written = state.sources | map(attribute="written") | list + state.contract_files.values() | selectattr("details") | map(attribute="details") | list %}
    {% for file in state.contract_files.values() %}
        {% do written.extend(file.contracts | map(attribute="details")) %}
    {% endfor %}
    {% set consumers = written | map(attribute="consumers") | list + written | map(attribute="consumers_known") | list %}
    {% do return(
        "version" in consumers | select | list | string
        or "'pins'" in graph.exposures.values() | list | string
        or "seawall_pin:" in graph.nodes.values() | map(attribute="tags") | list | string
    ) %}
{% endmacro %}


{# Each distinct set of pins is logged once, and every check names its own. So a pin ends with the first check
   that lacks it, even if it was the project's last. #}
{% macro record_pins() %}
    {% set state = seawall.run_state() %}
    {% set pins, rows, sightings, selected = seawall.declared_pins(), {}, {}, set(selected_resources) %}
    {% if not pins %} {% do return(none) %} {% endif %}
    {% for pin in pins %}
        {% set row = {
            "source_id": pin.source_id,
            "consumer_team": pin.team,
            "contract_version": seawall.version_key(pin.version)[:9] | int | string,
        } %}
        {% do rows.update({tojson([row, pin.pinned_in]): dict(row, pinned_in=pin.pinned_in)}) %}
        {% if state.check.is_build and seawall.is_any_built(pin.nodes, selected) %}
            {% do sightings.update({tojson(row): dict(row, seen_via="build", first_seen=state.now | string, last_seen=state.now | string)}) %}
        {% endif %}
    {% endfor %}

    {% set pin_set = local_md5(rows | sort(case_sensitive=true) | join) %}
    {% if not seawall.fetch("select pin_set from " ~ seawall.log_relation("pins") ~ " where pin_set = '" ~ pin_set ~ "' limit 1") %}
        {% for row in rows.values() %}
            {% do row.update({"pin_set": pin_set, "recorded_at": state.now | string}) %}
        {% endfor %}
        {# A large set takes several statements, and half of one would pass for the whole. #}
        {% do seawall.begin_transaction() %}
        {% do seawall.append_rows("pins", rows.values()) %}
        {% do seawall.commit_transaction() %}
    {% endif %}
    {% do seawall.append_rows("sightings", sightings.values()) %}
    {% do seawall.commit_statement() %}
    {% do state.check.update({"pin_set": pin_set}) %}
{% endmacro %}


{# An ephemeral model is built as a part of each model that reads it. #}
{% macro is_any_built(unique_ids, selected) %}
    {% set pending = unique_ids | list %}
    {% for unique_id in pending %}
        {% if unique_id in selected %} {% do return(true) %} {% endif %}
        {% if unique_id in graph.nodes and graph.nodes[unique_id].config.materialized == "ephemeral" %}
            {% do pending.extend(seawall.readers().get(unique_id, []) | reject("in", pending) | list) %}
        {% endif %}
    {% endfor %}
    {% do return(false) %}
{% endmacro %}
