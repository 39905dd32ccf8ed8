{# An id that could be mistaken for another, or that Postgres would cut short, gets a hash. The table keeps its name when
   the source is renamed. #}
{% macro quarantine_relation(label) %}
    {% set suffix = seawall.log_place().suffix %}
    {% set source_id = seawall.stored_ids().get(label, label) ~ ("#" ~ suffix if suffix else "") %}
    {% set word = "[a-z0-9]+(_[a-z0-9]+)*" %}
    {% set name = source_id.replace(".", "__") %}
    {% if name | length > 44 or not modules.re.fullmatch(word ~ "[.]" ~ word, source_id) %}
        {% set name = modules.re.sub("[^a-z0-9_]", "_", name | lower)[:33] ~ "___" ~ local_md5(source_id)[:8] %}
    {% endif %}
    {% do return(seawall.log_schema() ~ ".seawall_quarantine_" ~ name) %}
{% endmacro %}


{# Reads the bad rows into a scratch table. Returns how many there are, in all and in the gate_window, or none if the
   warehouse refuses. Exact duplicates differ by their copy_number. #}
{% macro collect_bad_rows(sieve) %}
    {% set table, scratch = sieve.table, seawall.scratch_relation("bad_rows") %}
    {% set collect %}
        {{ "drop table if exists " ~ scratch ~ "; create" if adapter.type() == "postgres" else "create or replace" }}
        temporary table {{ scratch }} as
        select *, row_number() over (partition by row_hash order by broken_rules) as copy_number
        from (
            select
                {{ seawall.row_document(table) }} as row_data,
                {{ seawall.row_hash(table) }} as row_hash,
                substr(seawall_broken, 3) as broken_rules,
                {{ table.in_window or "true" }} as is_recent
            from ({{ seawall.sifted_rows(sieve, table.relation) }}) as judged
            where seawall_broken <> ''
        ) as bad_rows
    {% endset %}
    {% if not seawall.try_statements([collect]) %} {% do return(none) %} {% endif %}
    {% set counts = seawall.fetch("select count(*) as total, " ~ seawall.count_where("is_recent") ~ " as recent from " ~ scratch)[0] %}
    {% do return({"total": counts.total | int, "recent": counts.recent | int}) %}
{% endmacro %}


{# Brings the quarantine table in step with the collected rows. Nothing is ever deleted: a row that is no longer held
   back gets a released_at. An overtaken scan changes no row, and adds its own as released. Returns whether it worked. #}
{% macro keep_bad_rows(relation, contract_version, is_overtaken) %}
    {% set scratch, now = seawall.scratch_relation("bad_rows"), seawall.timestamp_literal(seawall.run_state().now) %}
    {% set definition = "row_data " ~ {"postgres": "jsonb", "snowflake": "variant"}.get(adapter.type(), "json")
        ~ ", broken_rules text, quarantined_at timestamp, released_at timestamp, contract_version text, row_hash text, copy_number bigint" %}
    {% set is_same = "found.row_hash = kept.row_hash and found.copy_number = kept.copy_number" %}
    {% set insert = "insert into " ~ relation ~ " (row_data, broken_rules, quarantined_at, released_at, contract_version, row_hash, copy_number)"
        ~ " select row_data, broken_rules, " ~ now ~ ", cast(" ~ (now if is_overtaken else "null") ~ " as " ~ seawall.sql_type("timestamp") ~ "), "
        ~ seawall.literal(contract_version) ~ ", row_hash, copy_number from " ~ scratch
        ~ " as found where not exists (select 1 from " ~ relation ~ " as kept where " ~ is_same ~ ")" %}
    {% set updates = [
        "update " ~ relation ~ " as kept set released_at = null, broken_rules = found.broken_rules from " ~ scratch ~ " as found where " ~ is_same
        ~ " and (kept.released_at is not null or kept.broken_rules <> found.broken_rules)",
        "update " ~ relation ~ " as kept set released_at = " ~ now ~ " where released_at is null and not exists (select 1 from " ~ scratch
        ~ " as found where " ~ is_same ~ ")",
    ] %}
    {% do return(
        seawall.try_statements(["create table if not exists " ~ relation ~ " (" ~ seawall.column_definitions(definition) ~ ")"])
        and seawall.try_statements([insert] + ([] if is_overtaken else updates), is_locked=true)
    ) %}
{% endmacro %}


{% macro release_rows(relation) %}
    {% set now = seawall.timestamp_literal(seawall.run_state().now) %}
    {% do return(seawall.try_statements(["update " ~ relation ~ " set released_at = " ~ now ~ " where released_at is null"], is_locked=true)) %}
{% endmacro %}
