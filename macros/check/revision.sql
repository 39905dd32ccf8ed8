{# Records what has changed in the registry and the tables as one write, and again if another job got there first. `also_read`
   are the keys of undeclared tables that a model turned out to read. Returns {rows of logged_holds(), outcomes, scope}. #}
{% macro record_revision(check, also_read=[]) %}
    {% set state = seawall.run_state() %}
    {% set now, registry = seawall.timestamp_literal(state.now), state.registry %}
    {% do seawall.accept_fixed_events(state.now) if var("seawall_fixed_events", none) %}
    {% for _ in range(seawall.most_rivals()) %}
        {# The head comes before the catalog, so that an older observation never overrules a newer. #}
        {% set write = seawall.begin_write() %}
        {% set is_new_registry = registry.registry_hash != write.head.registry_hash %}
        {% do state.update({"labels": write.head.labels}) %}
        {% do seawall.record_registry(state.sources, write) if is_new_registry %}
        {% set scope = seawall.check_scope(none if is_new_registry else check.max_poll_minutes, write, also_read) %}
        {% set found = seawall.record_tables(write, scope, now) %}
        {% set row = dict(check, stage="completed", max_poll_minutes=scope.limit) %}

        {% if not (is_new_registry or found.change_count) %}
            {% set rows = seawall.logged_holds() %}
            {% do seawall.append_rows("checks", [dict(row, **seawall.shortcut(seawall.scope_hash(scope, write.head.revision, write.head) ~ found.catalog_hash, rows))]) %}
            {% do return({"rows": rows, "outcomes": [], "scope": scope, "catalog_hash": found.catalog_hash, "revision": write.head.revision}) %}
        {% endif %}

        {# The revision after one that finds a source undeclared stays free for the command that closes it. #}
        {% set revision = write.revision + (1 if seawall.record_version_switches(write, now) or write.get("has_undeclared") else 0) %}
        {% do seawall.record_events(write, now) %}
        {% set rows, outcomes = seawall.logged_holds(write), seawall.read_outcomes(write) %}
        {% do seawall.record_pauses(seawall.holds_of(rows, write), write) %}
        {% do row.update(dict(registry, revision=revision, **seawall.shortcut(seawall.scope_hash(scope, revision, write.head) ~ found.catalog_hash, rows))) %}
        {% do seawall.append_rows("checks", [row], write) %}
        {% if seawall.complete_write(write) or state.failure %}
            {% do return({
                "rows": rows, "outcomes": outcomes, "scope": scope, "catalog_hash": found.catalog_hash, "revision": revision, "is_first": write.revision == 1,
            }) %}
        {% endif %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}
