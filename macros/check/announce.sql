{% macro announce(verdict) %}
    {% set unchecked = set(verdict.warnings | selectattr("topic", "eq", "not_checked") | map(attribute="source_id")) %}
    {% set checked = seawall.run_state().covered | rejectattr("source_id", "in", unchecked) | list %}
    {% set totals = verdict.outcomes[0] if verdict.outcomes else {"new_count": 0, "ended_count": 0} %}
    {% set is_first = seawall.run_state().get("is_first_baseline") %}
    {% set lines = [
        "checked " ~ seawall.counted(checked | length, "source")
        ~ (", taking a first baseline as no history was found" if is_first else "")
        ~ (", " ~ seawall.counted(totals.new_count, "new change") if totals.new_count else "" if is_first else ", no new change")
        ~ (", " ~ totals.ended_count | int ~ " resolved" if totals.ended_count else "")
        ~ (", " ~ seawall.counted(verdict.pauses | length, "source") ~ " paused" if verdict.pauses else "")
    ] %}
    {% for outcome in verdict.outcomes %}
        {% do lines.append("  " ~ outcome.event_id[:8] ~ "  " ~ outcome.source_id ~ ": " ~ outcome.summary ~ " [" ~ outcome.result ~ "]") %}
    {% endfor %}
    {% set unlisted = (totals.new_count + totals.ended_count) | int - verdict.outcomes | length %}
    {% if unlisted %} {% do lines.append("  and " ~ unlisted ~ " more in drift_events") %} {% endif %}
    {% do seawall.say(lines | join("\n")) %}
    {# dbt compiles a macro at its first call, which is most of what a quiet check costs. #}
    {% do seawall.announce_gates(verdict.gate_results) if verdict.gate_results %}

    {% for source_id in (verdict.pauses | list)[:10] %}
        {% set reach = seawall.pause_reach(source_id) %}
        {% do seawall.say(
            source_id ~ " is paused, which holds " ~ ("up to " if source_id in verdict.narrowed else "") ~ seawall.counted(reach.models | length, "model") ~ "."
            ~ (" These views still serve the changed table: " ~ seawall.abridged(reach.serving_views) ~ "." if reach.serving_views else "")
        ) %}
    {% endfor %}
    {% for source_id in (verdict.remaps | list)[:10] if source_id not in verdict.pauses %}
        {% set held = seawall.remap_reach(verdict, source_id).models %}
        {% do seawall.say("the remap of " ~ source_id ~ " does not reach " ~ seawall.abridged(held) ~ ", so they stay held.") if held %}
    {% endfor %}
    {% do seawall.announce_suspect_builds(verdict) if verdict.pauses %}
    {% do seawall.announce_overrides(verdict) if verdict.overridden %}
    {% do seawall.announce_migrations(verdict.migrations) if "migrations" in verdict %}
    {% do seawall.announce_warnings(verdict.warnings) if verdict.warnings %}
    {% if seawall.run_state().unbound_files %}
        {% do seawall.warn(
            "not checked: " ~ seawall.abridged(seawall.run_state().unbound_files)
            ~ " (in seawall_contracts.sql, but no enabled dbt source). Run seawall sync."
        ) %}
    {% endif %}
    {% set place = seawall.log_place() %}
    {% do seawall.announce_log_place() if place.neighbour or place.get("has_moved") %}
    {% do seawall.warn_if_views_are_overridden() %}
    {% do seawall.warn_if_ungated(verdict) %}
{% endmacro %}


{# A poll has no model to fail, so it fails itself. #}
{% macro announce_failure() %}
    {% set failure = "nothing was checked: " ~ seawall.run_state().failure ~ "." %}
    {% do seawall.fail(failure) if flags.WHICH == "run-operation" %}
    {% do seawall.warn(failure ~ " Until then, the readers of each source that could be paused are held.") %}
{% endmacro %}


{% macro announce_warnings(warnings) %}
    {% set entries = warnings | selectattr("topic", "eq", "entry") | list %}
    {% for entry in entries[:20] %} {% do seawall.warn(entry.message) %} {% endfor %}
    {% if entries[20:] %}
        {% do seawall.warn(entries[20:] | length ~ " more sources have problems: see source_registry.") %}
    {% endif %}

    {% set unchecked = warnings | selectattr("topic", "eq", "not_checked") | groupby("message", case_sensitive=true) %}
    {% for reason, rows in unchecked[:20] %}
        {% do seawall.warn("not checked: " ~ seawall.abridged(rows | map(attribute="source_id") | list) ~ " (" ~ reason ~ ").") %}
    {% endfor %}
    {% set undeclared = warnings | selectattr("topic", "eq", "undeclared") | map(attribute="source_id") | list %}
    {% do seawall.announce_undeclared(undeclared) if undeclared %}
    {% set missing = warnings | selectattr("topic", "eq", "missing") | map(attribute="source_id") | list %}
    {% if missing %} {% do seawall.say("no table found for " ~ seawall.abridged(missing) ~ ".") %} {% endif %}
{% endmacro %}
