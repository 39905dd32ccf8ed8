{# The contract that a source's dbt columns make: a row for the contracts log, with its `fields`. #}
{% macro declared_contract(source, entry) %}
    {% set fields = [] %}
    {% for column in source.columns.values() %}
        {% set name = column["name"] %}
        {% if name[:1] == '"' and name[-1:] == '"' %}
            {% set name = name[1:-1].replace('""', '"') %}
        {% endif %}
        {% set data_type = column["data_type"] or none %}
        {% do fields.append({
            "field_name": name,
            "field_number": loop.index,
            "data_type": data_type,
            "is_nullable": not column["constraints"] or "not_null" not in column["constraints"] | map(attribute="type"),
            "description": column["description"][:10000] or none,
        }) %}
        {% if data_type and ("," in data_type or " " in data_type) and modules.re.match("(?i)\\s*(struct|row|record|object|map)", data_type) %}
            {% for nested in seawall.nested_fields(data_type) if name ~ nested.suffix not in source.columns %}
                {% do fields.append({
                    "field_name": name ~ nested.suffix,
                    "parent_name": name ~ nested.parent_suffix,
                    "field_number": nested.field_number,
                    "data_type": nested.data_type,
                    "is_nullable": true,
                }) %}
            {% endfor %}
        {% endif %}
    {% endfor %}

    {% set contract = {
        "source_id": source.source_id,
        "contract_version": entry.contract_version,
        "version_key": seawall.version_key(entry.contract_version),
        "allows_additional_fields": entry.get("additional_fields", true),
    } %}
    {% do return(dict(contract, contract_id=local_md5(tojson([contract, fields])), defined_in=source.defined_in, fields=fields)) %}
{% endmacro %}


{# Text that sorts as the version does. #}
{% macro version_key(version) %}
    {% set numbers = modules.re.findall("[0-9]+", version) | map("int") | list + [0, 0, 0] %}
    {% do return("%09d.%09d.%09d.%09d" | format(*numbers[:4])) %}
{% endmacro %}
