{# The time as a naive UTC datetime, or none when SEAWALL_NOW is not set. #}
{% macro pinned_now() %}
    {% set text = env_var("SEAWALL_NOW", "") | trim %}
    {% if not text %} {% do return(none) %} {% endif %}
    {% set moment = try_or_compiler_error(
        "Seawall: SEAWALL_NOW is '" ~ text ~ "', which is not an ISO 8601 time. Write it like 2026-03-02T09:00:00Z.",
        modules.datetime.datetime.fromisoformat,
        modules.re.sub("[Zz]$", "+00:00", text),
    ) %}
    {% do return(moment.astimezone(modules.pytz.utc).replace(tzinfo=none) if moment.tzinfo else moment) %}
{% endmacro %}


{% macro now() %}
    {% do return(seawall.pinned_now() or modules.datetime.datetime.now(modules.pytz.utc).replace(tzinfo=none)) %}
{% endmacro %}
