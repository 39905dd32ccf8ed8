{# Finds each declared source's record among the log's latest `entries`, and logs the labels that change.
   Returns {label from now on: that record's latest entry}, for the records that no source claims too. #}
{% macro match_records(sources, entries, stamp, write) %}
    {% set by_label, by_relation, matched, claimed = {}, {}, {}, {} %}
    {% for entry in entries %}
        {% do entry.update({"key": seawall.relation_key(entry) if entry.is_watched else none}) %}
        {% do by_label.update({entry.source_id: entry}) %}
        {% do by_relation.setdefault(entry.key, []).append(entry) %}
    {% endfor %}

    {# The same relation under the same label, then under another. Last, a label that now names another relation takes
       its record along, unless that would leave a table with an open event unwatched. #}
    {% for rule in ["both", "relation", "label"] if entries %}
        {% for source in sources if source.source_id not in matched %}
            {% set own = [by_label[source.source_id]] if source.source_id in by_label else [] %}
            {% if rule == "label" %} {% set candidates = own | rejectattr("is_tied_to_table") %}
            {% else %}
                {% set candidates = own | selectattr("key", "eq", source.key) if rule == "both" else by_relation.get(source.key, []) %}
            {% endif %}
            {% for entry in (candidates | rejectattr("source_id", "in", claimed) | list)[:1] %}
                {% do matched.update({source.source_id: entry}) %} {% do claimed.update({entry.source_id: true}) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}

    {% set new = sources | rejectattr("source_id", "in", matched) | list %}
    {% set taken = set(sources | map(attribute="source_id")) %}
    {% for entry in entries if entry.source_id not in claimed %}
        {% set label = entry.source_id %}
        {% if label in taken %}
            {% set label = label ~ "@" ~ ((entry.schema_name ~ "." ~ entry.table_name) if entry.is_watched else "closed") %}
            {% set label = label ~ "@" ~ stamp.revision if label in by_label else label %}
        {% endif %}
        {% do matched.update({label: entry}) %}
    {% endfor %}

    {% set baselines = seawall.inherited_baselines(new) if new and (entries or seawall.log_place().neighbour) else [] %}
    {% do seawall.record_labels(matched, new, stamp, write) if entries %}
    {% do seawall.bind_renamed_files(write) if seawall.run_state().unbound_files %}
    {% do seawall.record_baselines(baselines, stamp, write) if baselines %}
    {% do return(matched) %}
{% endmacro %}


{% macro record_labels(matched, new, stamp, write) %}
    {% set stored_ids, changes = seawall.stored_ids(), {} %}
    {% set in_use = set(seawall.labels().keys()) %}
    {% for label, entry in matched.items() if label != entry.source_id %}
        {% do changes.update({stored_ids.get(entry.source_id, entry.source_id): label}) %}
    {% endfor %}
    {% for source in new if source.source_id in in_use or source.source_id in changes %}
        {% do changes.update({source.source_id ~ "#" ~ stamp.revision: source.source_id}) %}
    {% endfor %}

    {% set rows, labels = [], {} %}
    {% for stored_id, label in dict(seawall.labels(), **changes).items() %}
        {% do labels.update({stored_id: label}) if label != stored_id %}
        {% do rows.append(dict(stamp, source_id=stored_id, label=label)) if stored_id in changes %}
    {% endfor %}
    {% do seawall.append_rows("labels", rows, write) %}
    {% do seawall.run_state().update({"labels": labels}) %}
{% endmacro %}


{# What each new record starts from, so that a change is not taken for a first sight: its relation as this log or the
   neighbour's last accepted it, or else the relation that its label named until now. #}
{% macro inherited_baselines(sources) %}
    {% set logs, by_relation, by_label = [seawall.log_relations()], {}, {} %}
    {% if seawall.log_place().neighbour and not seawall.log_place().get("has_moved") %}
        {% do logs.insert(0, {}) %}
        {% for name in ["tables", "columns", "events", "actions"] %}
            {% do logs[0].update({name: seawall.log_schema() ~ ".seawall_log_" ~ name}) %}
        {% endfor %}
    {% endif %}
    {% for log in logs %}
        {% for baseline in seawall.fetch(seawall.accepted_tables(log.tables, log.events, log.actions)) %}
            {% do baseline.update({"columns": log.columns, "external_location": none if baseline.schema_name else baseline.table_name}) %}
            {% do by_relation.update({seawall.relation_key(baseline): baseline}) %}
        {% endfor %}
    {% endfor %}
    {% for baseline in by_relation.values() | sort(attribute="revision") if baseline.columns == logs[-1].columns %}
        {% do by_label.update({baseline.source_id: dict(baseline, table_identity=none)}) %}
    {% endfor %}

    {% set baselines = [] %}
    {% for source in sources %}
        {% set baseline = by_relation.get(source.key) or by_label.get(source.source_id) %}
        {% do baselines.append(dict(baseline, label=source.source_id)) if baseline %}
    {% endfor %}
    {% do return(baselines) %}
{% endmacro %}


{# The last observation of each relation that a record has named since it was last closed, oldest first. Its fingerprint is
   the one from before the record's open events. #}
{% macro accepted_tables(logged_tables, logged_events, logged_actions) %}
    with
        seen as (
            select
                *,
                row_number() over (
                    partition by source_id, database_name, schema_name, table_name order by revision desc
                ) as recency,
                max(revision) over (partition by source_id) as last_revision,
                max(case when state = 'unwatched' then revision else -1 end) over (
                    partition by source_id
                ) as closed_revision
            from {{ logged_tables }} as seen
        ),

        unresolved as (
            select
                source_id,
                old_fingerprint,
                row_number() over (partition by source_id order by revision, event_id) as age
            from {{ logged_events }} as events
            where
                old_fingerprint is not null
                and event_id
                not in (select event_id from {{ logged_actions }} as actions where action = 'resolve')
        )

    select
        seen.source_id,
        seen.revision,
        seen.database_name,
        seen.schema_name,
        seen.table_name,
        seen.table_identity,
        coalesce(unresolved.old_fingerprint, seen.fingerprint) as fingerprint
    from seen
    left join
        unresolved
        on seen.source_id = unresolved.source_id
        and seen.revision = seen.last_revision
        and unresolved.age = 1
    where seen.recency = 1 and seen.fingerprint is not null and seen.revision > seen.closed_revision
    order by seen.revision
{% endmacro %}


{# They go under the revision before, as this one holds each table as it is now. #}
{% macro record_baselines(baselines, stamp, write) %}
    {% set rows, pairs = [], {} %}
    {% for baseline in baselines %}
        {% do pairs.setdefault(baseline.columns, []).append({"label": baseline.label, "donor": baseline.source_id, "shape": baseline.fingerprint}) %}
        {% do rows.append(dict(baseline, columns=none, source_id=baseline.label, revision=stamp.revision - 1, recorded_at=stamp.recorded_at, state="present", is_visible=true)) %}
    {% endfor %}
    {% for columns, wanted in pairs.items() %}
        {% set query %}
            select distinct label as source_id, fingerprint, column_name, parent_name, column_number, data_type, is_nullable
            from ({{ seawall.rows_query("label text, donor text, shape text", wanted) }}) as wanted
            inner join {{ columns }} as logged on wanted.donor = logged.source_id and wanted.shape = logged.fingerprint
        {% endset %}
        {% do seawall.append_select("columns", query, write) %}
    {% endfor %}
    {% do seawall.append_rows("tables", rows, write) %}
{% endmacro %}
