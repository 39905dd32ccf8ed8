{# {source id: its publication}: what it takes to give any of its versions. One query reads those of every pinned source,
   and of `also`, which a model may pin in a branch that parsing did not take. #}
{% macro publications(also=none) %}
    {% set known = seawall.run_state().setdefault("publications", {}) %}
    {% if also in known %} {% do return(known) %} {% endif %}
    {% set wanted = {also: true} %}
    {% for node in graph.nodes.values() if node["tags"] and "seawall_pin:" in node["tags"] | join %}
        {% for pin in seawall.model_pins(node) %} {% do wanted.update({pin.source_id: true}) %} {% endfor %}
    {% endfor %}
    {% set sources = seawall.declared_sources() | selectattr("source_id", "in", wanted) | rejectattr("source_id", "in", known) | list %}
    {% if sources %} {% do known.update(seawall.read_publications(sources)) %} {% endif %}
    {% do return(known) %}
{% endmacro %}


{% macro read_publications(sources) %}
    {% set has_record = seawall.is_recording_target() and seawall.log_exists() %}
    {% set declared, facts, promised, publications = {}, {}, {}, {} %}
    {% for source in sources %}
        {% set versions = seawall.declared_versions(source, seawall.resolve_entry(source)) %}
        {% do declared.update({source.source_id: versions}) %}
        {% do facts.update({source.source_id: {"column": [], "remap": [], "field": [], "match": [], "type": []}}) %}
        {% for field in versions | sum(attribute="fields", start=[]) if field.data_type %}
            {% for member in [field.data_type] + seawall.union_members(field.data_type) %}
                {% do promised.update({tojson({"source_id": source.source_id, "data_type": member}): true}) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% for row in seawall.fetch(seawall.publication_facts(sources, promised | list, has_record)) %}
        {% do facts[row.source_id][row.fact].append(row) %}
    {% endfor %}
    {% do seawall.commit_statement() %}

    {% for source_id, found in facts.items() %}
        {% do publications.update({source_id: dict(
            seawall.version_history(declared[source_id], found.field),
            source_id=source_id,
            has_record=has_record,
            columns=found.column,
            remaps=found.remap,
            matches=set(zip(found.match | map(attribute="data_type"), found.match | map(attribute="name"))),
            types=dict(zip(found.type | map(attribute="data_type"), found.type)),
        )}) %}
    {% endfor %}
    {% do return(publications) %}
{% endmacro %}


{% macro union_members(data_type) %}
    {% do return(data_type[6:-1].split(", ") if data_type.startswith("union[") else []) %}
{% endmacro %}


{# The project's versions, and the earlier ones that only the record still has, lowest first. The project says which
   are live, unless it is an older checkout. #}
{% macro version_history(declared, logged_fields) %}
    {% set undecided, logged, by_major = ["draft", "review"], {}, {} %}
    {% for row in logged_fields if row.status not in undecided %}
        {% set version = logged.setdefault(row.version_key, dict(row, fields=[])) %}
        {% do version.fields.append(dict(row, field_name=row.name, renamed_from=row.old_name)) %}
    {% endfor %}
    {% set decided = declared | rejectattr("status", "in", undecided) | list %}
    {% set own = dict(zip(decided | map(attribute="version_key"), decided)) %}
    {% set is_behind = own and logged and logged | max > own | max %}
    {% set versions = [] %}
    {% for key, version in (dict(own, **logged) if is_behind else dict(logged, **own)) | dictsort %}
        {% do versions.append(dict(version, major=key[:9], is_followed=logged.get(key, {}).get("is_followed") or false)) %}
        {% if key in own or is_behind %} {% do by_major.update({key[:9]: versions[-1]}) %} {% endif %}
    {% endfor %}
    {% do return({
        "versions": versions,
        "drafts": declared | selectattr("status", "in", undecided) | list,
        "live_versions": (by_major.values() | rejectattr("status", "eq", "retired") | list)[-2:],
        "retired_majors": by_major.values() | selectattr("status", "eq", "retired") | map(attribute="major") | list,
    }) %}
{% endmacro %}


{# Five kinds of row, so that one statement is enough: the live columns, the remaps, the logged versions' fields, each
   promised type taken apart, and the pairs of a promised and a live type that match. #}
{% macro publication_facts(sources, promised, has_record) %}
    {% set log = seawall.log_relations() %}
    {% set fact = "fact text, source_id text, name text, old_name text, place integer, data_type text, details text,
        contract_version text, version_key text, status text, sunset_date text, is_followed boolean, spelling text,
        has_parameters boolean, capacity bigint, scale bigint, array_depth integer" %}
    {% set typed = "source_id text, data_type text" %}
    {{ seawall.shield_inputs(sources, has_record) }},
    {% if has_record %}
        logged_fields as (
            select
                texts.*,
                fields.field_name,
                fields.field_number,
                fields.data_type,
                fields.renamed_from,
                fields.details,
                texts.contract_id = entries.contract_id as is_followed
            from
                (
                    select
                        contract_id,
                        source_id,
                        contract_version,
                        version_key,
                        status,
                        sunset_date,
                        row_number() over (
                            partition by source_id, version_key order by revision desc
                        ) as recency
                    from {{ log.contracts }}
                    where source_id in (select source_id from shield_sources)
                ) as texts
            inner join {{ log.contract_fields }} as fields on texts.contract_id = fields.contract_id
            left join
                ({{ seawall.by_recency(log.sources) }}) as entries
                on texts.source_id = entries.source_id
                and entries.recency = 1
            where texts.recency = 1 and fields.parent_name is null
        ),
    {% endif %}
    promised_types as (
        select source_id, data_type
        from
            (
                {{ seawall.json_rows(typed, promised) if promised else seawall.no_rows(typed) }}
            ) as declared_types
        {% if has_record %}
            union
            select source_id, data_type
            from logged_fields
        {% endif %}
    ),
    typed_pairs as (
        select distinct live.source_id, promised.data_type as promised_type, live.data_type as actual_type
        from promised_types as promised
        inner join shield_live as live on promised.source_id = live.source_id
    )

    select *
    from
        (
            select
                {{ seawall.select_list(fact, {"fact": "'column'", "name": "column_name", "place": "column_number"}, "live", ["source_id", "data_type"]) }}
            from shield_live as live
            union all
            select
                {{ seawall.select_list(fact, {"fact": "'remap'", "name": "new_name"}, "remaps", ["source_id", "old_name"]) }}
            from
                {{ "shield_remaps" if has_record else "(select * from shield_remaps where 1 = 0)" }} as remaps
            union all
            select
                {{ seawall.select_list(fact, {"fact": "'remap'", "name": "column_name", "old_name": "old_column_name"}, "events", ["source_id"]) }}
            from shield_events as events
            where change_kind = 'certain_rename' and resolution is null
            union all
            select
                {{ seawall.select_list(fact, {"fact": "'match'", "name": "pairs.actual_type", "data_type": "pairs.promised_type"}, "pairs", ["source_id"]) }}
            from typed_pairs as pairs
            inner join
                ({{ seawall.type_verdicts("typed_pairs") }}) as verdicts
                on pairs.promised_type = verdicts.promised_type
                and pairs.actual_type = verdicts.actual_type
            where verdicts.is_match
            union all
            select
                {{ seawall.select_list(fact, {"fact": "'type'", "source_id": "promised.source_id", "name": "type_name"}, "parts", [
                    "data_type", "spelling", "has_parameters", "capacity", "scale", "array_depth"
                ]) }}
            from promised_types as promised
            inner join
                ({{ seawall.type_attributes("promised_types") }}) as parts
                on promised.data_type = parts.data_type
            {% if has_record %}
                union all
                select
                    {{ seawall.select_list(fact, {"fact": "'field'", "name": "field_name", "old_name": "renamed_from", "place": "field_number"}, "fields", [
                        "source_id", "data_type", "details", "contract_version", "version_key", "status", "sunset_date", "is_followed"
                    ]) }}
                from logged_fields as fields
            {% endif %}
        ) as publication_facts
    order by place
{% endmacro %}
