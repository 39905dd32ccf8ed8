{# Appends the entries and contracts that differ from the log's, and marks the sources that are gone. #}
{% macro record_registry(sources, stamp) %}
    {% set log = seawall.log_relations() %}
    {% set logged, logged_contracts = {}, {} %}
    {% set latest = "select source_id, entry_hash, contract_id, other_contract_id from (" ~ seawall.by_recency(log.sources) ~ ") as entries where recency = 1 and is_watched" %}
    {% for row in seawall.fetch(latest) %} {% do logged.update({row.source_id: row}) %} {% endfor %}
    {% set oldest_first = "select source_id, contract_id, contract_version, version_key, status, content_hash, promise_hash from "
        ~ log.contracts ~ " order by version_key, revision" %}
    {% for row in seawall.fetch(oldest_first) %}
        {% do logged_contracts.setdefault(row.source_id, []).append(row) %}
    {% endfor %}

    {% set entries, contracts, fields = [], [], [] %}
    {% set columns = seawall.parse_columns(seawall.log_tables()["sources"]) %}
    {% for source in sources %}
        {% set entry_hash = local_md5(source | string) %}
        {% set last_entry = logged.pop(source.source_id, {}) %}
        {% if last_entry.get("entry_hash") != entry_hash %}
            {% set entry = dict(source, entry_hash=entry_hash, is_watched=true, **stamp) %}
            {% do entry.update(seawall.resolve_entry(source)) %}
            {% if "contract_version" in entry or source.file_hash %}
                {% set versions = seawall.declared_versions(source, entry) %}
                {% set in_force = seawall.versions_in_force(versions, logged_contracts.get(source.source_id, []), last_entry) %}
                {% do entry.update(in_force.entry) %}
                {% for contract in in_force.new %}
                    {% for field in contract.pop("fields") %}
                        {% do fields.append(dict(field, contract_id=contract.contract_id)) %}
                    {% endfor %}
                    {% do contracts.append(dict(contract, **stamp)) %}
                {% endfor %}
            {% endif %}
            {% for key in entry | reject("in", columns) | list %} {% do entry.pop(key) %} {% endfor %}
            {% do entries.append(entry) %}
        {% endif %}
    {% endfor %}
    {% for source_id in logged %}
        {% do entries.append(dict(source_id=source_id, is_watched=false, **stamp)) %}
    {% endfor %}

    {% do seawall.append_rows("contract_fields", fields) %}
    {% do seawall.append_rows("contracts", contracts) %}
    {% do seawall.append_rows("sources", entries) %}
{% endmacro %}
