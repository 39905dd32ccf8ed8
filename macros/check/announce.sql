{# dbt compiles a macro at its first call, which is most of what a quiet check costs. So each rare message has its own. #}
{% macro announce(holds, found, migrations) %}
    {% set state, unchecked = seawall.run_state(), holds.warnings | selectattr("topic", "eq", "not_checked") | map(attribute="source_id") | list %}
    {% set line = "checked " ~ seawall.counted(found.scope.covered_ids | reject("in", set(unchecked)) | list | length, "source") %}
    {% do seawall.announce_outcomes(line, holds, found) if found.outcomes or found.get("is_first") or holds.pauses else seawall.say(line ~ ", no new change") %}
    {% do seawall.announce_pauses(holds, holds.pauses | list) if holds.pauses %}
    {% do seawall.announce_remaps(holds) if holds.remaps %}
    {% do seawall.announce_overrides(holds) if holds.overridden %}
    {% do seawall.announce_migrations(migrations) if migrations %}
    {% do seawall.announce_warnings(holds.warnings) if holds.warnings or state.unbound_files %}
    {% do seawall.announce_log_place() if state.log_place.neighbour or state.log_place.get("has_moved") %}
    {% do seawall.warn_if_views_are_overridden() %}
    {% do seawall.check_installation(holds) %}
{% endmacro %}


{% macro announce_outcomes(opening, holds, found) %}
    {% set totals = found.outcomes | first or {"new_count": 0, "ended_count": 0} %}
    {% set lines = [[
        opening,
        found.get("is_first") and "taking a first baseline as no history was found",
        seawall.counted(totals.new_count, "new change") if totals.new_count else not found.get("is_first") and "no new change",
        totals.ended_count and totals.ended_count | int ~ " resolved",
        holds.pauses and seawall.counted(holds.pauses | length, "source") ~ " paused",
    ] | select | join(", ")] %}
    {% for outcome in found.outcomes %}
        {% do lines.append("  " ~ outcome.event_id[:8] ~ "  " ~ outcome.source_id ~ ": " ~ outcome.summary ~ " [" ~ outcome.result ~ "]") %}
    {% endfor %}
    {% set unlisted = (totals.new_count + totals.ended_count) | int - found.outcomes | length %}
    {% do seawall.say((lines + (["  and " ~ unlisted ~ " more in drift_events"] if unlisted else [])) | join("\n")) %}
{% endmacro %}


{% macro announce_pauses(holds, source_ids) %}
    {% for source_id in source_ids[:10] %}
        {% set reach = seawall.pause_reach(holds, source_id) %}
        {% do seawall.say(
            source_id ~ " is paused, which holds " ~ ("up to " if source_id in holds.narrowed else "") ~ seawall.counted(reach.models | length, "model") ~ "."
            ~ (" These views still serve the changed table: " ~ seawall.abridged(reach.serving_views) ~ "." if reach.serving_views else "")
        ) %}
    {% endfor %}
    {% do seawall.announce_suspect_builds(holds, source_ids) %}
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
    {% do seawall.warn(entries[20:] | length ~ " more sources have problems: see source_registry.") if entries[20:] %}

    {% set unchecked = warnings | selectattr("topic", "eq", "not_checked") | groupby("message", case_sensitive=true) %}
    {% for reason, rows in unchecked[:20] %}
        {% do seawall.warn("not checked: " ~ seawall.abridged(rows | map(attribute="source_id") | list) ~ " (" ~ reason ~ ").") %}
    {% endfor %}
    {% set undeclared = warnings | selectattr("topic", "eq", "undeclared") | map(attribute="source_id") | list %}
    {% do seawall.announce_undeclared(undeclared) if undeclared %}
    {% set missing = warnings | selectattr("topic", "eq", "missing") | map(attribute="source_id") | list %}
    {% do seawall.say("no table found for " ~ seawall.abridged(missing) ~ ".") if missing %}
    {% set unbound = seawall.run_state().unbound_files %}
    {% do seawall.warn("not checked: " ~ seawall.abridged(unbound) ~ " (in seawall_contracts.sql, but no enabled dbt source). Run seawall sync.") if unbound %}
{% endmacro %}
