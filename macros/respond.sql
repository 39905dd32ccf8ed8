{# dbt run-operation seawall.ack --args '{event_id: "1a2b3c4d", note: "asked the vendor"}' #}
{% macro ack(event_id=none, source_id=none, note=none, by=none) %}
    {% do seawall.respond("ack", dict(kwargs, event_id=event_id, source_id=source_id, note=note, by=by)) %}
{% endmacro %}


{# dbt run-operation seawall.resolve --args '{source_id: billing.invoices, note: "models updated"}' #}
{% macro resolve(event_id=none, source_id=none, note=none, by=none, resolution="accepted") %}
    {% set resolution = kwargs.pop("as", resolution) %}
    {% if resolution | string | lower != "accepted" %}
        {% do seawall.fail("An event cannot be resolved as '" ~ resolution ~ "'. Use accepted, or leave the argument out.") %}
    {% endif %}
    {% do seawall.respond("resolve", dict(kwargs, event_id=event_id, source_id=source_id, note=note, by=by)) %}
{% endmacro %}
