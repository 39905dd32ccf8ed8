{% macro sources_with_gates() %}
    {% set state = seawall.run_state() %}
    {% if "sources_with_gates" in state %} {% do return(state.sources_with_gates) %} {% endif %}
    {% set sources, files = [], seawall.contract_files() %}
    {% for source in seawall.declared_sources() %}
        {% set file = files.get(source.source_id) %}
        {% if source.columns is not none or "quality_gates" in source.written or (file and (file.contracts or "details" in file)) %}
            {% do sources.append(source) %}
        {% endif %}
    {% endfor %}
    {% do state.update({"sources_with_gates": sources}) %}
    {% do return(sources) %}
{% endmacro %}


{# For each of these sources: its rules, from the contract that the table follows and from dbt's `meta`, and the table
   as this check saw it. #}
{% macro gate_subjects(sources) %}
    {% set log = seawall.log_relations() %}
    {% set ids = seawall.literal_list(sources | map(attribute="source_id")) %}
    {% set latest %}
        select entries.source_id, entries.contract_id, entries.destination, entries.ignore_pattern, looks.state, looks.is_visible,
            looks.detail, looks.database_name, looks.schema_name, looks.table_name, looks.table_identity, looks.fingerprint
        from ({{ seawall.by_recency(log.sources) }}) as entries
        inner join ({{ seawall.by_recency(log.tables) }}) as looks on entries.source_id = looks.source_id
        where entries.recency = 1 and looks.recency = 1 and entries.source_id in ({{ ids }})
    {% endset %}
    {% set subjects = {} %}
    {% set contracts = "select latest.*, contracts.contract_version, contracts.details, " ~ seawall.statement_start()
        ~ " as read_at from (" ~ latest ~ ") as latest left join "
        ~ log.contracts ~ " as contracts on latest.contract_id = contracts.contract_id" %}
    {% for row in seawall.fetch(contracts) %}
        {% do subjects.update({row.source_id: dict(row, details=fromjson(row.details or "{}"), fields=[], columns=[], remaps={})}) %}
    {% endfor %}

    {% set fields = "select latest.source_id, field_name as name, data_type, is_nullable, fields.details from (" ~ latest ~ ") as latest inner join "
        ~ log.contract_fields ~ " as fields on latest.contract_id = fields.contract_id where parent_name is null order by field_number" %}
    {% for row in seawall.fetch(fields) %}
        {% do subjects[row.source_id].fields.append(dict(row, details=fromjson(row.details or "{}"))) %}
    {% endfor %}
    {% for row in seawall.fetch(seawall.measured_columns_sql(latest)) %}
        {% do subjects[row.source_id].columns.append(row) %}
    {% endfor %}
    {% set remaps = "select * from (" ~ seawall.standing_remaps(log.remaps) ~ ") as standing where source_id in (" ~ ids ~ ") order by old_name" %}
    {% for row in seawall.fetch(remaps) %}
        {% do subjects[row.source_id].remaps.update({row.old_name: row.new_name}) %}
    {% endfor %}

    {% for source in sources %}
        {% set subject, node = subjects[source.source_id], graph.sources.get(source.unique_id, {}) %}
        {% set details = subject.details %}
        {% do seawall.add_entry_settings(details, source) %}
        {% do subject.update({
            "unique_id": source.unique_id,
            "relation": source.external_location or seawall.quoted_relation(subject),
            "rules": seawall.gate_rules(details, subject.fields),
            "marks": seawall.privacy_marks(subject.fields, node.get("columns", {}).values()),
            "dbt_freshness": none if details.get("load_time_column") else seawall.dbt_freshness(node),
        }) %}
        {% set loaded_at = seawall.plain_name(node.get("loaded_at_field")) %}
        {% do details.setdefault("load_time_column", loaded_at) if loaded_at %}
        {% do seawall.hash_rules(subject) %}
    {% endfor %}
    {% do return(subjects.values() | sort(attribute="source_id", case_sensitive=true)) %}
{% endmacro %}


{# Gives each rule a hash of all that decides its verdict. With the contract's version in it, a rule that a new version
   takes back differs from its old self in an older checkout. #}
{% macro hash_rules(subject) %}
    {% set settings = [subject.contract_version, subject.destination, subject.dbt_freshness] %}
    {% for key in ["load_time_column", "load_time_zone", "gate_window", "on_gate_failure", "max_quarantine_share"] %}
        {% do settings.append(subject.details.get(key)) %}
    {% endfor %}
    {% set shared = tojson(seawall.json_safe(settings), sort_keys=true) %}
    {% for rule in subject.rules %}
        {% do rule.update({"rule_hash": local_md5(shared ~ tojson(rule, sort_keys=true))[:16]}) %}
    {% endfor %}
{% endmacro %}


{# What a registry entry, in dbt's `meta` or in a file, adds to the contract. #}
{% macro add_entry_settings(details, source) %}
    {% set in_dbt = {} if "contract_version" in source.written else source.written %}
    {% for entry in [in_dbt, seawall.contract_files().get(source.source_id, {}).get("details", {})] %}
        {% for key, value in entry.items() if value is not none %}
            {% if key == "quality_gates" %}
                {% do details.update({key: seawall.as_list(details.get(key)) + seawall.as_list(seawall.json_safe(value))}) %}
            {% else %} {% do details.setdefault(key, value) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{# The live columns, each with its type's family. One that is_new was added in the last 14 days. #}
{% macro measured_columns_sql(latest) %}
    {% set log = seawall.log_relations() %}
    {% set lately = seawall.timestamp_literal(seawall.run_state().now - modules.datetime.timedelta(days=14)) %}
    with
        latest as ({{ latest }}),

        live as (
            select logged.*, latest.table_identity, latest.ignore_pattern
            from latest
            inner join
                {{ log.columns }} as logged
                on latest.source_id = logged.source_id
                and latest.fingerprint = logged.fingerprint
        ),

        first_seen as (
            select
                versions.source_id,
                logged.column_name,
                min(versions.recorded_at) as seen_at,
                min(versions.revision)
                > min(min(versions.revision)) over (partition by versions.source_id) as was_added
            from {{ log.tables }} as versions
            inner join
                {{ log.columns }} as logged
                on versions.source_id = logged.source_id
                and versions.fingerprint = logged.fingerprint
            where versions.source_id in (select source_id from latest)
            group by versions.source_id, logged.column_name
        )

    select
        live.source_id,
        live.column_name,
        live.parent_name,
        live.data_type,
        types.family,
        types.array_depth,
        first_seen.was_added
        and first_seen.seen_at >= {{ lately }}
        and not {{ seawall.matches_pattern("lower(live.column_name)", "live.ignore_pattern") }} as is_new,
        {% if adapter.type() == "postgres" %}
            live.parent_name is null
            and not has_column_privilege(
                cast(live.table_identity as oid), cast(live.column_number as smallint), 'select'
            )
        {% else %} false
        {% endif %} as is_denied
    from live
    inner join ({{ seawall.type_attributes("live") }}) as types on live.data_type = types.data_type
    inner join
        first_seen on live.source_id = first_seen.source_id and live.column_name = first_seen.column_name
{% endmacro %}
