{# Every version that the project declares for a source, lowest first, as rows of the contracts log. #}
{% macro declared_versions(source, entry) %}
    {% set rows = {} %}
    {% set in_files = seawall.contract_files()[source.source_id].contracts if source.file_hash else [] %}
    {% for declared in ([seawall.dbt_contract(source, entry)] if "contract_version" in entry else []) + in_files %}
        {% set row = seawall.contract_row(source.source_id, declared) %}
        {% do rows.update({row.version_key: row}) %}
    {% endfor %}
    {% do return(rows.values() | sort(attribute="version_key")) %}
{% endmacro %}


{# Gives each of `versions` its id. Returns the `new` ones, and the keys of the source's `entry` that name the live
   ones: contract_id, which the table follows, and other_contract_id while two major versions are live. `stored_id` keeps
   apart the ids of two records that have had one label. #}
{% macro versions_in_force(versions, logged, last_entry, stored_id="") %}
    {% set undecided = ["draft", "review"] %}
    {% set decided = versions | rejectattr("status", "in", undecided) | list %}
    {% set published = logged | rejectattr("status", "in", undecided) | list %}
    {% if decided and published and published[-1].version_key > decided[-1].version_key %}
        {% do return({"new": [], "entry": seawall.keep_higher_version(decided[-1], published[-1], last_entry)}) %}
    {% endif %}

    {% set new = [] %}
    {% for version in versions %}
        {% set texts = logged | selectattr("version_key", "eq", version.version_key) | list %}
        {% if texts and texts[-1].content_hash == version.content_hash %}
            {% do version.update({"contract_id": texts[-1].contract_id}) %}
        {% else %}
            {% do version.update({"contract_id": local_md5(version.content_hash ~ texts | length ~ stored_id)}) %}
            {% do new.append(version) %}
            {% if texts and texts[-1].status not in undecided and texts[-1].promise_hash != version.promise_hash %}
                {% do seawall.say(
                    "The contract of " ~ version.source_id ~ " was edited and is still version " ~ version.contract_version
                    ~ ". Only a higher contract_version resolves the changes that it describes."
                ) %}
            {% endif %}
        {% endif %}
    {% endfor %}

    {% set by_major = {} %}
    {% for version in decided %} {% do by_major.update({version.version_key[:9]: version}) %} {% endfor %}
    {% set live = (by_major.values() | rejectattr("status", "eq", "retired") | list | reverse | list)[:2] | reverse | list %}
    {# The table goes on following its major version, until version_switches() finds that it has moved. #}
    {% set followed = logged | selectattr("contract_id", "eq", last_entry.get("contract_id")) | list %}
    {% set stays = live and followed and followed[0].version_key[:9] == live[0].version_key[:9] %}
    {% set ids = (live if stays else live | reverse) | map(attribute="contract_id") | list + [none, none] %}
    {% do return({"new": new, "entry": {"contract_id": ids[0], "other_contract_id": ids[1]}}) %}
{% endmacro %}


{# A lower version, as from an older checkout, never takes over. #}
{% macro keep_higher_version(declared, highest, last_entry) %}
    {% do return({
        "contract_id": last_entry.get("contract_id") or (highest.contract_id if highest.status != "retired" else none),
        "other_contract_id": last_entry.get("other_contract_id"),
        "notice": declared.defined_in ~ ": source " ~ declared.source_id ~ " declares contract version "
            ~ declared.contract_version ~ ", but " ~ highest.contract_version ~ " is published and stays in force."
            ~ " To go back, publish the old columns under a higher version. Quote the version: YAML reads 1.10 as 1.1.",
    }) %}
{% endmacro %}


{# A hash also differs between releases and engines. So where one of these (logged text, declared version) has the same
   content, or the same promises, the text takes the version's hash for that. #}
{% macro match_texts(pairs) %}
    {% set log, stored = seawall.log_relations(), {} %}
    {% set query = "select * from " ~ log.contract_fields ~ " as fields where contract_id in (" ~ seawall.literal_list(pairs | map("first") | map(attribute="contract_id")) ~ ")" %}
    {% for row in seawall.fetch(query) %}
        {% do stored.setdefault(row.contract_id, []).append(row) %}
    {% endfor %}
    {% for text, version in pairs %}
        {% set sides = [] %}
        {% for contract, fields in [(text, stored.get(text.contract_id, [])), (version, version.fields)] %}
            {% do sides.append({"promise_hash": {}, "content_hash": {"": [contract.contract_version, contract.defined_in, fromjson(contract.details or "{}")]}}) %}
            {% for field in fields %}
                {% set promise = [field.field_number | int, field.data_type, field.is_nullable] %}
                {% do sides[-1].promise_hash.update({field.field_name: promise}) %}
                {% do sides[-1].content_hash.update({field.field_name: [promise, field.get("description"), field.get("renamed_from"), fromjson(field.get("details") or "{}")]}) %}
            {% endfor %}
        {% endfor %}
        {% for hash in sides[0] if sides[0][hash] == sides[1][hash] %}
            {% do text.update({hash: version[hash]}) %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{# Appends an entry for each source whose table has moved to its other live version. That takes a revision of its own,
   because the write's may hold an entry too. Returns whether it may have. #}
{% macro record_version_switches(write, now) %}
    {% set work, log = seawall.new_work(), seawall.log_relations(write) %}
    {% set latest = "(" ~ seawall.newest(log.sources) ~ " and is_undeclared is null)" %}
    {% if not seawall.fetch("select source_id from " ~ latest ~ " as latest where other_contract_id is not null limit 1") %}
        {% do return(false) %}
    {% endif %}

    {% do seawall.version_switches(work, log.sources, log.tables, log.contracts, log.contract_fields, log.columns, write.revision) %}
    {% set switched = {"revision": write.revision + 1, "recorded_at": now, "contract_id": "latest.other_contract_id", "other_contract_id": "latest.contract_id"} %}
    {% set definition = seawall.log_tables()["sources"] %}
    {% set entries %}
        select {{ seawall.select_list(definition, switched, "latest", seawall.parse_columns(definition)) }}
        from {{ latest }} as latest
        where source_id in (select source_id from {{ work.version_switches }})
    {% endset %}
    {% do work.statements.append(seawall.append_sql("sources", entries, write)) %}
    {% do seawall.run_work(work) %}
    {% do return(true) %}
{% endmacro %}
