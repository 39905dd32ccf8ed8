{# The contract that a source's dbt columns make, in the shape that `seawall sync` gives one from a file. #}
{% macro dbt_contract(source, entry) %}
    {% set columns, pending, key_columns = [], [], [] %}
    {% for column in source.columns.values() %}
        {% set name = column["name"] %}
        {% set constraints = (column["constraints"] or []) | map(attribute="type") | list %}
        {% set field = {
            "name": name[1:-1].replace('""', '"') if name[:1] == '"' and name[-1:] == '"' else name,
            "type": column["data_type"],
            "nullable": "not_null" not in constraints,
            "description": column["description"],
        } %}
        {% do field.update({"unique": true}) if "unique" in constraints %}
        {% do key_columns.append(field.name) if "primary_key" in constraints %}
        {% if column["meta"].get("seawall") is mapping %}
            {% do field.update(seawall.json_safe(column["meta"]["seawall"])) %}
        {% endif %}
        {% do pending.append(("", field)) %}
    {% endfor %}
    {# A loop over a list also visits what is appended to it. #}
    {% for prefix, field in pending %}
        {% set name, old_name = prefix ~ field.pop("name", ""), field.pop("renamed_from", none) %}
        {% for member in field.pop("fields", none) or [] if member is mapping %}
            {% do pending.append((name ~ ".", member)) %}
        {% endfor %}
        {% do field.pop("odcs", none) %}
        {% do columns.append({
            "name": name,
            "data_type": field.pop("type", none),
            "is_nullable": field.pop("nullable", true),
            "description": field.pop("description", none),
            "renamed_from": old_name and prefix ~ old_name,
            "details": field,
        }) %}
    {% endfor %}

    {% set details = {"primary_key": key_columns} if key_columns else {} %}
    {% for key, kind in seawall.rule_registry_keys().items() if key in entry and key != "odcs" %}
        {% if kind == "detail" or key in ["status", "sunset_date", "additional_fields"] %}
            {% do details.update({key: seawall.json_safe(entry[key])}) %}
        {% endif %}
    {% endfor %}
    {% do return({
        "contract_version": entry.contract_version, "defined_in": source.defined_in, "details": details, "columns": columns
    }) %}
{% endmacro %}


{# YAML's dates as text. #}
{% macro json_safe(value) %}
    {% if value is mapping %}
        {% set safe = {} %}
        {% for key, item in value.items() %}
            {% do safe.update({key | string: seawall.json_safe(item)}) %}
        {% endfor %}
    {% elif value is iterable and value is not string %}
        {% set safe = [] %} {% for item in value %} {% do safe.append(seawall.json_safe(item)) %} {% endfor %}
    {% else %} {% set safe = value if value is none or value is number else value | string %}
    {% endif %}
    {% do return(safe) %}
{% endmacro %}


{# A declared contract as a row of the contracts log, with its `fields`. #}
{% macro contract_row(source_id, declared) %}
    {% set fields, promises = [], [] %}
    {% set names = declared.columns | map(attribute="name") | list %}
    {% for column in declared.columns %}
        {% set data_type = column.get("data_type") or none %}
        {% if data_type and "[" in data_type %}
            {% set data_type = seawall.tidy_union(data_type) %}
        {% endif %}
        {% do promises.append((column["name"], data_type, column["is_nullable"])) %}
        {% do fields.append({
            "field_name": column["name"],
            "field_number": loop.index,
            "data_type": data_type,
            "is_nullable": column["is_nullable"],
            "description": (column.get("description") or "")[:10000] or none,
            "renamed_from": column.get("renamed_from"),
            "details": tojson(column["details"], sort_keys=true) if column.get("details") else none,
        }) %}
        {% if data_type and ("," in data_type or " " in data_type) and modules.re.match("(?i)\\s*(struct|row|record|object|map)", data_type) %}
            {% for nested in seawall.nested_fields(data_type) if column["name"] ~ nested.suffix not in names %}
                {% do fields.append({
                    "field_name": column["name"] ~ nested.suffix,
                    "parent_name": column["name"] ~ nested.parent_suffix,
                    "field_number": nested.field_number,
                    "data_type": nested.data_type,
                    "is_nullable": true,
                }) %}
            {% endfor %}
        {% endif %}
    {% endfor %}

    {% set details, adopted = declared.details, [] %}
    {% for change in details.get("changes") or [] if change is mapping and change.get("resolves") %}
        {% do adopted.extend(modules.re.findall("\\b([0-9a-f]{8})", change.resolves | string)) %}
    {% endfor %}
    {% set row = {
        "source_id": source_id,
        "contract_version": declared.contract_version,
        "version_key": seawall.version_key(declared.contract_version),
        "status": details.get("status", "published"),
        "sunset_date": details.get("sunset_date"),
        "allows_additional_fields": details.get("additional_fields", true),
        "adopted_events": adopted | join(",") or none,
        "details": tojson(details, sort_keys=true),
        "defined_in": declared.defined_in,
    } %}
    {% do return(dict(
        row, content_hash=local_md5(tojson([row, fields])), promise_hash=local_md5(promises | string), fields=fields
    )) %}
{% endmacro %}


{# The one spelling of `union[a, b]` that SQL can split. Any other type comes back as it is. #}
{% macro tidy_union(data_type) %}
    {% set union = modules.re.fullmatch("(?is)\\s*union\\s*\\[(.*)\\]\\s*", data_type) %}
    {% if not union %} {% do return(data_type) %} {% endif %}
    {% do return("union[" ~ seawall.split_members(union.group(1)) | map("replace", ", ", ",") | join(", ") ~ "]") %}
{% endmacro %}


{# Text that sorts as the version does. #}
{% macro version_key(version) %}
    {% set numbers = modules.re.findall("[0-9]+", version) | map("int") | list + [0, 0, 0] %}
    {% do return("%09d.%09d.%09d.%09d" | format(*numbers[:4])) %}
{% endmacro %}
