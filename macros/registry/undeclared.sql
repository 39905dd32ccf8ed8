{# What one invocation happens not to declare is no evidence. Such a source keeps its entry, its baseline and its
   events, until it is declared again or a person closes it. #}
{% macro record_undeclared(source_ids, stamp) %}
    {% set definition = seawall.log_tables()["sources"] %}
    {% set changes = {
        "revision": stamp.revision, "recorded_at": seawall.timestamp_literal(seawall.run_state().now), "entry_hash": "null", "is_undeclared": "true",
    } %}
    {% set query %}
        select {{ seawall.select_list(definition, changes, "latest", seawall.parse_columns(definition)) }}
        from ({{ seawall.by_recency(seawall.log_relations().sources) }}) as latest
        where recency = 1 and source_id in ({{ seawall.literal_list(source_ids) }})
    {% endset %}
    {% do seawall.append_select("sources", query) %}
    {% do seawall.run_state().update({"reserves_revision": true}) %}
{% endmacro %}


{% macro undeclared_sql() %}
    select source_id, revision, database_name, schema_name, table_name, external_location
    from ({{ seawall.by_recency(seawall.log_relations().sources) }}) as latest
    where recency = 1 and is_watched and is_undeclared
{% endmacro %}


{# The declared sources, and the undeclared ones that some model still reads. A table that nothing reads is left alone. #}
{% macro checked_sources(has_undeclared) %}
    {% set state = seawall.run_state() %}
    {% set undeclared, read = seawall.fetch(seawall.undeclared_sql()) if has_undeclared else [], [] %}
    {% if undeclared %}
        {% set keys = [] %}
        {% for source in undeclared %} {% do keys.append(seawall.relation_key(source)) %} {% endfor %}
        {% do seawall.relation_readers(keys) %}
        {% for source, key in zip(undeclared, keys) %}
            {% do read.append(source) if key in state.get("read_late", []) or seawall.models_after(seawall.relation_readers([key])[key]) %}
            {% do source.update({"key": key}) %}
        {% endfor %}
    {% endif %}
    {% do state.update({"unread": undeclared | reject("in", read) | list}) %}
    {% do return(seawall.declared_sources() + read) %}
{% endmacro %}


{# A model's compiled SQL may read an undeclared table that nothing seemed to read. If that has changed, it is checked now. #}
{% macro check_unread(sql) %}
    {% set state = seawall.run_state() %}
    {% set keys = seawall.relations_read(sql, state.unread | map(attribute="key") | list) %}
    {% if not keys %} {% do return(none) %} {% endif %}
    {% call seawall.in_turn() %}
        {% set sources, rows = state.unread | selectattr("key", "in", keys) | list, [] %}
        {% for source in sources %} {% do rows.append(tojson(dict(source, revision=none))) %} {% endfor %}
        {% set query %}
            with
                wanted as ({{ seawall.json_rows(seawall.log_tables().sources, rows) }}),
                seen as ({{ seawall.catalog_rows(sources) }})
            select observed.source_id
            from ({{ seawall.observed_tables("wanted", "seen") }}) as observed
            inner join ({{ seawall.by_recency(seawall.log_relations().tables) }}) as latest on observed.source_id = latest.source_id
            where latest.recency = 1 and (observed.state <> latest.state or observed.fingerprint <> latest.fingerprint)
        {% endset %}
        {% do state.setdefault("read_late", []).extend(keys) %}
        {% if sources and seawall.fetch(query) %}
            {% do run_query(seawall.create_scratch_sql("catalog", seawall.catalog_columns())) %}
            {% do state.verdict.update(seawall.record_revision(state.registry)) %}
        {% endif %}
    {% endcall %}
{% endmacro %}


{# Stops watching an undeclared source, and says whether it was one. The row takes the revision that the check left free
   for it. analysis/responses.py does the same for the CLI. #}
{% macro close_undeclared(source_id, stamp) %}
    {% set found = seawall.fetch(seawall.undeclared_sql() ~ " and source_id = " ~ seawall.literal(source_id)) %}
    {% for entry in found %}
        {% do seawall.append_rows("sources", [{"revision": entry.revision | int + 1, "recorded_at": stamp.acted_at, "source_id": source_id, "is_watched": false}]) %}
    {% endfor %}
    {% do return(found | length > 0) %}
{% endmacro %}


{% macro announce_undeclared(source_ids) %}
    {% set words = [] %}
    {% for source_id in source_ids[:50] %} {% do words.append(seawall.shell_word(source_id)) %} {% endfor %}
    {% do seawall.say(
        "no longer declared: " ~ seawall.abridged(source_ids) ~ ". Baselines and pauses stay. If that is for good: seawall resolve "
        ~ words | join(" ") ~ seawall.target_flag()
    ) %}
{% endmacro %}
