{# dbt run-operation seawall.override --args '{source_id: billing.invoices, for: 4h, reason: "month-end close"}'
   dbt run-operation seawall.override --args '{source_id: billing.invoices, end: true}' #}
{% macro override(source_id=none, event_id=none, reason=none, by=none, end=false) %}
    {% set known = ["source_id", "event_id", "for", "reason", "by", "end", "source", "event", "duration", "note"] %}
    {% do seawall.require_known_arguments("override", kwargs, known) %}
    {% set subject = event_id or kwargs.get("event") or source_id or kwargs.get("source") %}
    {% if not (subject is string and subject) and not (subject is integer and subject >= 10000000) %}
        {% do seawall.fail("Name a source, or an event in quotes: --args '{source_id: billing.invoices, for: 4h, reason: why}'.") %}
    {% endif %}
    {% set duration = kwargs.get("for", kwargs.get("duration")) %}
    {% set reason = (reason or kwargs.get("note") or "") | string | trim %}
    {% do seawall.fail("`end` is '" ~ end ~ "'. Write end: true, or leave it out.") if end | string | lower not in ["true", "false"] %}
    {% set is_ending = end | string | lower == "true" %}
    {% if is_ending and duration is not none %}
        {% do seawall.fail("`end` stops an override and `for` starts one. Give only one of them.") %}
    {% elif not is_ending and not reason %}
        {% do seawall.fail("An override needs a reason, for the record. Add reason: \"why the models must build\".") %}
    {% endif %}
    {% set minutes = none if is_ending else seawall.override_minutes(duration) %}
    {% do seawall.require_record() %}

    {% set subject = subject | string %}
    {% set named = seawall.events_named(subject) %}
    {% set source_id = named[0].source_id if named else subject %}
    {% set name = seawall.acting_user(by) %}
    {% set latest = seawall.fetch(
        seawall.latest_overrides(seawall.logged("overrides")) ~ " and source_id = " ~ seawall.literal(source_id)
    ) | first or none %}
    {% set row = {"source_id": source_id, "sequence": (latest.sequence | int if latest else 0) + 1} %}
    {% set now = seawall.now() %}
    {% set events = [] if is_ending or not named else seawall.events_named(source_id) %}
    {% set pausing = events | selectattr("pausing_kind") | map(attribute="summary") | list %}
    {% set is_running = latest and latest.ended_by is none and latest.ends_at | string > now | string %}

    {% if is_ending and is_running %}
        {% do seawall.append_rows("overrides", [dict(
            row, revision=latest.revision | int, started_at=latest.started_at | string, acted_by=latest.acted_by, reason=latest.reason,
            ends_at=[now | string, latest.started_at | string] | max, ended_by=name
        )]) %}
        {% do seawall.say("ended the override of " ~ source_id ~ ".") %}
    {% elif is_ending %} {% do seawall.say(subject ~ " has no running override, so nothing was recorded.") %}
    {% elif pausing %}
        {% set ends_at = now + modules.datetime.timedelta(seconds=(minutes * 60) | round | int) %}
        {% do seawall.append_rows("overrides", [dict(
            row, revision=events | map(attribute="revision") | max | int, started_at=now | string, ends_at=ends_at | string, acted_by=name, reason=reason
        )]) %}
        {% do seawall.say(
            "the pause of " ~ source_id ~ " is overridden until " ~ seawall.shown_time(ends_at) ~ ". Its models build despite: "
            ~ seawall.abridged(pausing) ~ ". A new breaking change pauses them again."
        ) %}
    {% else %} {% do seawall.say(subject ~ " has no pause to lift, so nothing was recorded.") %}
    {% endif %}
{% endmacro %}


{# The analyzer's respond/ reads the same spellings. #}
{% macro override_minutes(duration) %}
    {% set part = "([0-9]{1,9}(?:[.][0-9]{1,9})?) *(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?) *" %}
    {% set text = duration | string | trim | lower %}
    {% if not modules.re.search("^(?:" ~ part ~ ")+$", text) %}
        {% do seawall.fail(("`for` is missing" if duration is none else "`for` is '" ~ duration ~ "', which is no length of time") ~ ". Write it like for: 4h, 90m or 1h30m.") %}
    {% endif %}
    {% set parts = [] %}
    {% for number, unit in modules.re.findall(part, text) %}
        {% do parts.append(number | float * {"d": 1440, "h": 60, "m": 1}[unit[0]]) %}
    {% endfor %}
    {% if parts | sum < 1 or parts | sum > seawall.longest_override_minutes() %}
        {% do seawall.fail("`for` is '" ~ duration ~ "', but an override lasts from 1 minute to 24 hours. To resume for good, use seawall.resolve.") %}
    {% endif %}
    {% do return(parts | sum) %}
{% endmacro %}
