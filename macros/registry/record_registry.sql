{# Appends the entries and contracts that differ from the log's, and marks the sources that are gone. #}
{% macro record_registry(sources, stamp) %}
    {% set log = seawall.log_relations() %}
    {% set logged, logged_contracts = {}, {} %}
    {% set latest = "select source_id, entry_hash from (" ~ seawall.by_recency(log.sources) ~ ") as entries where recency = 1 and is_watched" %}
    {% for row in seawall.fetch(latest) %}
        {% do logged.update({row.source_id: row.entry_hash}) %}
    {% endfor %}
    {% set oldest_first = "select source_id, contract_id, contract_version, version_key from " ~ log.contracts ~ " order by version_key, revision" %}
    {% for row in seawall.fetch(oldest_first) %}
        {% do logged_contracts.setdefault(row.source_id, []).append(row) %}
    {% endfor %}

    {% set entries, contracts, fields = [], [], [] %}
    {% set columns = seawall.parse_columns(seawall.log_tables()["sources"]) %}
    {% for source in sources %}
        {% set entry_hash = local_md5(source | string) %}
        {% if logged.pop(source.source_id, none) != entry_hash %}
            {% set entry = dict(source, entry_hash=entry_hash, is_watched=true, **stamp) %}
            {% do entry.update(seawall.resolve_entry(source)) %}
            {% if "contract_version" in entry %}
                {% set contract = seawall.declared_contract(source, entry) %}
                {% set earlier = logged_contracts.get(source.source_id, []) %}
                {% do entry.update(seawall.contract_in_force(contract, earlier)) %}
                {% if entry.contract_id not in earlier | map(attribute="contract_id") %}
                    {% for field in contract.pop("fields") %}
                        {% do fields.append(dict(field, contract_id=contract.contract_id)) %}
                    {% endfor %}
                    {% do contracts.append(dict(contract, **stamp)) %}
                {% endif %}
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


{# A lower version, as from an older checkout, never takes over. #}
{% macro contract_in_force(contract, earlier) %}
    {% set highest = earlier | last %}
    {% if earlier and highest.version_key > contract.version_key %}
        {% do return({
            "contract_id": highest.contract_id,
            "notice": contract.defined_in ~ ": source " ~ contract.source_id ~ " declares contract version "
                ~ contract.contract_version ~ ", but " ~ highest.contract_version ~ " is published and stays in force."
                ~ " To go back, publish the old columns under a higher version. Quote the version: YAML reads 1.10 as 1.1.",
        }) %}
    {% endif %}
    {% if earlier and highest.version_key == contract.version_key and highest.contract_id != contract.contract_id %}
        {% do seawall.say(
            "The contract of " ~ contract.source_id ~ " was edited and is still version " ~ contract.contract_version
            ~ ". Only a higher contract_version resolves the changes that it describes."
        ) %}
    {% endif %}
    {% do return({"contract_id": contract.contract_id}) %}
{% endmacro %}
