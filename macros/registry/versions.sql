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
    {% set live = (by_major.values() | rejectattr("status", "eq", "retired") | list)[-2:] %}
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


{# Appends an entry for each source whose table has moved to its other live version. That takes a revision of its own,
   because `revision` may hold an entry too. Returns the last revision used. #}
{% macro record_version_switches(revision, now) %}
    {% set log = seawall.log_relations() %}
    {% set latest = "(select * from (" ~ seawall.by_recency(log.sources) ~ ") as ranked where recency = 1 and is_undeclared is null)" %}
    {% if not seawall.fetch("select source_id from " ~ latest ~ " as latest where other_contract_id is not null limit 1") %}
        {% do return(revision) %}
    {% endif %}

    {% set switched = {
        "revision": revision + 1,
        "recorded_at": now,
        "contract_id": "latest.other_contract_id",
        "other_contract_id": "latest.contract_id",
    } %}
    {% set definition = seawall.log_tables()["sources"] %}
    {% set entries %}
        select {{ seawall.select_list(definition, switched, "latest", seawall.parse_columns(definition)) }}
        from {{ latest }} as latest
        inner join
            ({{ seawall.version_switches(log.sources, log.tables, log.contracts, log.contract_fields, log.columns, revision) }}) as switches
            on latest.source_id = switches.source_id
    {% endset %}
    {% do seawall.append_select("sources", entries) %}
    {% do return(revision + 1) %}
{% endmacro %}
