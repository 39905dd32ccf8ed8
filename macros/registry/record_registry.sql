{# Appends the entries and contracts that differ from the log's, and marks the sources that are no longer declared. #}
{% macro record_registry(sources, stamp) %}
    {% set logged = seawall.match_records(sources, seawall.fetch(seawall.latest_entries_sql()), stamp) %}
    {% set log, logged_contracts, stored_ids = seawall.log_relations(), {}, seawall.stored_ids() %}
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
            {% do entry.update({"kept_pauses": seawall.kept_pauses(entry, last_entry)}) if last_entry.get("pausing_events") %}
            {% if last_entry.get("ignore_pattern") not in [none, entry.get("ignore_pattern")] %}
                {% do seawall.run_state().update({"ignores_fewer": true}) %}
            {% endif %}
            {% if "contract_version" in entry or source.file_hash %}
                {% set versions = seawall.declared_versions(source, entry) %}
                {% set in_force = seawall.versions_in_force(
                    versions, logged_contracts.get(source.source_id, []), last_entry, stored_ids.get(source.source_id, "")
                ) %}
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

    {% do seawall.append_rows("contract_fields", fields) %}
    {% do seawall.append_rows("contracts", contracts) %}
    {% do seawall.append_rows("sources", entries) %}

    {% set gone = [] %}
    {% for label, entry in logged.items() if entry.is_watched and not entry.is_undeclared %}
        {% do gone.append(label) %}
    {% endfor %}
    {% do seawall.record_undeclared(gone, stamp) if gone %}
{% endmacro %}


{# Each record's newest entry, with the events that pause it. One that is_tied_to_table has an open event of a table that is still there. #}
{% macro latest_entries_sql() %}
    {% set log = seawall.log_relations() %}
    with
        {{ seawall.open_record_ctes() }},
        troubled as (
            select
                source_id,
                {{ seawall.ordered_concat("case when pausing_kind is not null then event_id end", "event_id") }}
                as pausing_events
            from open_events
            group by source_id
        )
    select
        entries.source_id,
        {% for name in [
            "entry_hash", "is_watched", "is_undeclared", "database_name", "schema_name", "table_name", "external_location",
            "contract_id", "other_contract_id", "ignore_pattern", "problems", "kept_pauses", "slo_tier", "kind", "drift_policy",
        ] + seawall.specific_rule_keys() %}
            entries.{{ name }},
        {% endfor %}
        troubled.pausing_events,
        troubled.source_id is not null and entries.is_watched and looks.state <> 'missing' as is_tied_to_table
    from ({{ seawall.by_recency(log.sources) }}) as entries
    left join troubled on entries.source_id = troubled.source_id
    left join
        ({{ seawall.by_recency(log.tables) }}) as looks
        on entries.source_id = looks.source_id
        and looks.recency = 1
    where entries.recency = 1
    order by troubled.source_id is null, entries.source_id
{% endmacro %}


{# The events that go on pausing whatever this entry says. Only a person's decision lifts a pause, and an older checkout
   must not pass for one. So it takes a rule that the log has never seen, with nothing else of the policy changed or left out. #}
{% macro kept_pauses(entry, last_entry) %}
    {% if last_entry.problems %} {% do return(last_entry.kept_pauses) %} {% endif %}
    {% set rule_keys, conditions = ["drift_policy"] + seawall.specific_rule_keys(), [] %}
    {% for key in ["slo_tier", "kind"] + rule_keys %}
        {% set is_new_rule = key in rule_keys and entry.get(key) is not none %}
        {% if entry.get(key) != last_entry[key] and not is_new_rule %}
            {% do return(last_entry.pausing_events) %}
        {% endif %}
        {% do conditions.append("coalesce(" ~ key ~ ", '') = " ~ seawall.literal(entry.get(key) or "")) if key in rule_keys %}
    {% endfor %}
    {% set query = "select 1 as found from " ~ seawall.log_relations().sources ~ " where source_id = " ~ seawall.literal(entry.source_id) %}
    {% do return(last_entry.pausing_events if seawall.fetch(([query] + conditions) | join(" and ") ~ " limit 1") else none) %}
{% endmacro %}
