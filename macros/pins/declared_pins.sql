{# Each pin: its source_id, team, version and pinned_in, and the `nodes` whose build is a sighting of it.
   A faulty one is left out with a warning, because it is no reason to stop a run. #}
{% macro declared_pins() %}
    {% set pins, watched = [], {} %}
    {% for source in seawall.declared_sources() %}
        {% do watched.update({source.source_id | lower: source.source_id}) %}
    {% endfor %}
    {% for pin in seawall.pins_in_contracts() + seawall.pins_in_exposures() + seawall.pins_in_models() %}
        {% set source_id, version = watched.get(pin.source_id | lower), pin.version | string | trim %}
        {% if source_id and "value" in seawall.read_value("version", version) %}
            {% do pins.append(dict(pin, source_id=source_id, version=version, team=pin.team | string)) %}
        {% else %}
            {% do seawall.warn(
                pin.path ~ ": the pin of " ~ pin.team ~ " on " ~ pin.source_id ~ " is ignored, because "
                ~ ("'" ~ version ~ "' is no version. Use a number such as 1." if source_id else "no watched source has that id. Write it as source_name.table_name.")
            ) %}
        {% endif %}
    {% endfor %}
    {% do return(pins) %}
{% endmacro %}


{% macro pins_in_contracts() %}
    {% set pins, files = [], seawall.contract_files() %}
    {% for source in seawall.declared_sources() %}
        {% set file = files.get(source.source_id, {}) %}
        {% for keys in [source.written, file.get("details", {})] + file.get("contracts", []) | map(attribute="details") | list %}
            {% set consumers = keys.get("consumers") or keys.get("consumers_known") %}
            {% for consumer in (consumers if consumers is iterable else []) if consumer is mapping and consumer.get("version") is not none %}
                {% do pins.append({
                    "source_id": source.source_id,
                    "team": consumer.get("name") or consumer.get("team") or "unnamed",
                    "version": consumer.version,
                    "pinned_in": "contract",
                    "path": source.defined_in,
                    "nodes": [],
                }) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do return(pins) %}
{% endmacro %}


{% macro pins_in_exposures() %}
    {% set pins = [] %}
    {% for exposure in graph.exposures.values() %}
        {% set entry = (exposure.config.get("meta") or {}).get("seawall") or exposure.meta.get("seawall") %}
        {% set written = entry.get("pins") if entry is mapping else none %}
        {% if written is mapping %}
            {% for source_id, version in written.items() %}
                {% do pins.append({
                    "source_id": source_id,
                    "team": exposure.owner.get("name") or exposure.name,
                    "version": version,
                    "pinned_in": "exposure",
                    "path": exposure.original_file_path,
                    "nodes": [exposure.unique_id] + exposure.depends_on.nodes,
                }) %}
            {% endfor %}
        {% elif written %}
            {% do seawall.warn(
                exposure.original_file_path ~ ": the pins of exposure " ~ exposure.name
                ~ " are ignored, because they are no mapping. Write them like pins: {billing.invoices: 1}."
            ) %}
        {% endif %}
    {% endfor %}
    {% do return(pins) %}
{% endmacro %}


{% macro pins_in_models() %}
    {% set pins = [] %}
    {% for node in graph.nodes.values() if node["tags"] and node["resource_type"] in ["model", "snapshot"] %}
        {% for pin in seawall.model_pins(node) %}
            {% set owner = (node.config.get("meta") or {}).get("owner") or node.meta.get("owner") %}
            {% do pins.append({
                "source_id": pin.source_id,
                "team": node.config.get("group") or node.get("group") or (owner.get("name") if owner is mapping else owner) or node.name,
                "version": pin.version,
                "pinned_in": "model",
                "path": node.original_file_path,
                "nodes": [node.unique_id],
            }) %}
        {% endfor %}
    {% endfor %}
    {% do return(pins) %}
{% endmacro %}
