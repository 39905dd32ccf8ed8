{# dbt run-operation seawall.ack --args '{event_id: "1a2b3c4d", note: "asked the vendor"}' #}
{% macro ack(event_id=none, source_id=none, note=none, by=none) %}
    {% do seawall.respond("ack", dict(kwargs, event_id=event_id, source_id=source_id, note=note, by=by)) %}
{% endmacro %}


{# dbt run-operation seawall.resolve --args '{source_id: billing.invoices, note: "models updated"}' #}
{% macro resolve(event_id=none, source_id=none, note=none, by=none, resolution="accepted", renames=none) %}
    {% set resolution = kwargs.pop("as", resolution) | string | lower %}
    {% if resolution not in ["accepted", "remapped"] %}
        {% do seawall.fail("An event cannot be resolved as '" ~ resolution ~ "'. Use accepted or remapped.") %}
    {% elif renames is not none and (resolution != "remapped" or renames is not mapping) %}
        {% do seawall.fail("Write renames as a mapping, with as: remapped. For example: {as: remapped, renames: {amount: total}}.") %}
    {% endif %}
    {% set arguments = dict(kwargs, event_id=event_id, source_id=source_id, note=note, by=by) %}
    {% do seawall.respond("resolve", arguments, (renames or {}) if resolution == "remapped" else none) %}
{% endmacro %}
