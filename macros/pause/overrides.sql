{% macro longest_override_minutes() %} {% do return(1440) %} {% endmacro %}


{# Each source's newest override. Ending one early appends it again, with `ended_by` and an earlier `ends_at`. #}
{% macro latest_overrides(logged_overrides) %}
    {{ seawall.newest(logged_overrides, order="sequence desc, ends_at") }}
{% endmacro %}


{# An override covers the events that were recorded before it began. #}
{% macro override_covers(override, event) -%}
    ({{ override }}.ended_by is null and {{ event }}.revision <= {{ override }}.revision)
{%- endmacro %}


{# Clocks may differ by an hour, but one that was set far ahead must not buy a longer override.
   The analyzer's core/ has the same rule. #}
{% macro override_runs(ends_at, now) -%}
    (
        {{ ends_at }} > {{ now }}
        and {{ ends_at }} <= {{ seawall.add_minutes(now, seawall.longest_override_minutes() + 60) }}
    )
{%- endmacro %}


{% macro announce_overrides(holds) %}
    {% for source_id, events in (holds.overridden.items() | list)[:10] %}
        {% do seawall.warn(
            "the pause of " ~ source_id ~ " is overridden until " ~ seawall.shown_time(events[0].ends_at) ~ " by " ~ events[0].hint
            ~ ". Its models build despite: " ~ seawall.abridged(events | map(attribute="message") | list, 3) ~ "."
        ) %}
    {% endfor %}
{% endmacro %}
