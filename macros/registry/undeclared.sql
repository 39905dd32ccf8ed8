{# What one invocation happens not to declare is no evidence. Such a source keeps its entry, its baseline and its
   events, until it is declared again or a person closes it. #}
{% macro record_undeclared(source_ids, write) %}
    {% set definition = seawall.log_tables()["sources"] %}
    {% set changes = {
        "revision": write.revision, "recorded_at": seawall.timestamp_literal(seawall.run_state().now), "entry_hash": "null", "is_undeclared": "true",
    } %}
    {% set query %}
        select {{ seawall.select_list(definition, changes, "latest", seawall.parse_columns(definition)) }}
        from ({{ seawall.newest(seawall.logged("sources", write)) }}) as latest
        where source_id in ({{ seawall.literal_list(source_ids) }})
    {% endset %}
    {% do seawall.append_select("sources", query, write) %}
    {% do write.update({"has_undeclared": true}) %}
{% endmacro %}


{% macro undeclared_sql(write=none) %}
    select source_id, revision, database_name, schema_name, table_name, external_location
    from ({{ seawall.newest(seawall.logged("sources", write)) }}) as latest
    where is_watched and is_undeclared
{% endmacro %}


{# Those of the undeclared sources that some model still reads. #}
{% macro still_read(undeclared, also_read) %}
    {% for source in undeclared %} {% do source.update({"key": seawall.relation_key(source)}) %} {% endfor %}
    {% set readers, read = seawall.relation_readers(undeclared | map(attribute="key") | list), [] %}
    {% for source in undeclared if source.key in also_read or seawall.models_after(readers[source.key]) %}
        {% do read.append(source) %}
    {% endfor %}
    {% do return(read) %}
{% endmacro %}


{# A model's compiled SQL may read an undeclared table that nothing seemed to read. If that has changed, it is checked now. #}
{% macro check_unread(sql) %}
    {% set state = seawall.run_state() %}
    {% set unread, also_read = state.found.scope.unread, state.setdefault("also_read", []) %}
    {% set keys = seawall.relations_read(sql, unread | map(attribute="key") | list) %}
    {% if not keys %} {% do return(none) %} {% endif %}
    {% do also_read.extend(keys) %} {% do adapter.dispatch("end_transaction", "seawall")() %}
    {% set sources, work = unread | selectattr("key", "in", keys) | list, seawall.new_work(is_inline=true) %}
    {% do seawall.step(work, "wanted", seawall.rows_query(seawall.address_columns(), seawall.addresses(sources))) %}
    {% do seawall.step(work, "seen", seawall.catalog_tables("(" ~ seawall.catalog_rows(sources) ~ ") as catalog")) %}
    {% set query %}
        select observed.source_id
        from ({{ seawall.observed_tables(work.wanted, work.seen) }}) as observed
        inner join ({{ seawall.newest(seawall.logged("tables")) }}) as latest on observed.source_id = latest.source_id
        where (observed.state <> latest.state or observed.fingerprint <> latest.fingerprint)
    {% endset %}
    {# Another thread may have recorded the change, and not yet have told this one. #}
    {% set found = seawall.record_revision(state.check, also_read=also_read) if seawall.run_work(work, query) else {"revision": seawall.log_head().revision, "rows": seawall.logged_holds()} %}
    {% do seawall.fail(model.name ~ " is held, because other jobs kept changing the log. Run again.") if not found %}
    {% do seawall.update_holds(sources | map(attribute="source_id") | list, found.rows, found.revision) %}
{% endmacro %}


{# Stops watching an undeclared source, and says whether it was one. The row takes the revision that the check left free
   for it. The analyzer's respond/ does the same for the CLI. #}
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
