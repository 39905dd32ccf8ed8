{# Every check asks this, so it is small and errs towards yes. #}
{% macro may_have_pins() %}
    {% set state = seawall.run_state() %}
    {% set written = state.sources | map(attribute="written") | list + state.contract_files.values() | selectattr("details") | map(attribute="details") | list %}
    {% for file in state.contract_files.values() %}
        {% do written.extend(file.contracts | map(attribute="details") | list) %}
    {% endfor %}
    {% do return(
        written | selectattr("consumers") | list or written | selectattr("consumers_known") | list or graph.exposures
        or "seawall_pin:" in graph.nodes.values() | map(attribute="tags") | select | map("join") | join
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
        {% do rows.update({tojson([row, pin.pinned_in], sort_keys=true): dict(row, pinned_in=pin.pinned_in)}) %}
        {% if state.check.is_build and seawall.is_any_built(pin.nodes, selected) %}
            {% do sightings.update({tojson(row): dict(row, seen_via="build", first_seen=state.now | string, last_seen=state.now | string)}) %}
        {% endif %}
    {% endfor %}

    {% set pin_set = local_md5(rows | sort(case_sensitive=true) | join) %}
    {% set logged = "select distinct source_id, consumer_team, contract_version, pinned_in from " ~ seawall.log_relation("pins") ~ " where pin_set = '" ~ pin_set ~ "'" %}
    {# A killed run may have left half of a large set. The view counts a pin once. #}
    {% if seawall.fetch(logged) | length < rows | length %}
        {% for row in rows.values() %}
            {% do row.update({"pin_set": pin_set, "recorded_at": state.now | string}) %}
        {% endfor %}

        {% do seawall.append_rows("pins", rows.values()) %}
    {% endif %}
    {% do seawall.append_rows("sightings", sightings.values()) %}
    {% do state.check.update({"pin_set": pin_set}) %}
{% endmacro %}


{# An ephemeral model is built as a part of each model that reads it. #}
{% macro is_any_built(unique_ids, selected) %}
    {% do return((unique_ids | list + seawall.models_after(unique_ids | select("in", graph.nodes) | list, through=["ephemeral"])) | select("in", selected) | list | length > 0) %}
{% endmacro %}
