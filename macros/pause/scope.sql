{% macro has_readers_scope(source_id) %}
    {% set source = seawall.source_place(source_id) or {} %}
    {% set entry = seawall.resolve_entry(source) if "pause_scope" in source.get("written", {}) or source.get("file_hash") else {} %}
    {% do return(entry.get("pause_scope") == "readers" and not entry.get("problems")) %}
{% endmacro %}


{# For a node that a source with `pause_scope: readers` would hold: none if it may build, else {"doubt": why it cannot be
   shown to be unaffected, or none if it certainly reads the column}. Only its own ancestors' notes count, and dbt has
   finished those, so the order of threads changes nothing. #}
{% macro why_not_spared(node, source_id, events) %}
    {% if events | rejectattr("change_type", "in", ["column_drop", "column_rename", "type_change", "nullability_change"]) | list %}
        {% do return({"doubt": "only a column's drop, rename, type or nullability can be traced to its readers"}) %}
    {% endif %}
    {% set scope, re = seawall.scope_notes(source_id), modules.re %}
    {% set parts, parents = seawall.inlined_and_read(node) %}
    {# What still has the column: the table, and the views that only pass it on. #}
    {% set carriers, sql = [scope.source], namespace(text=seawall.compiled_sql(node)) %}
    {% for parent in parents if parent in scope.downstream or parent.startswith("function.") %}
        {% if parent not in scope.spared %}
            {% do return({"doubt": node["name"] ~ " reads " ~ parent.split(".")[2] ~ ", which this run has not built and spared"}) %}
        {% elif scope.spared[parent] == "passes it on" %} {% do carriers.append(graph.nodes[parent]) %}
        {% else %}
            {% set sql.text = seawall.with_relation_as(sql.text, graph.nodes[parent], "seawall_spared") %}
        {% endif %}
    {% endfor %}
    {% set read, aliases = [], [] %}
    {% for carrier in carriers %}
        {% set marked = seawall.with_relation_as(sql.text, carrier, "seawall_changed") %}
        {% do read.append(carrier) if marked != sql.text or carrier["unique_id"] in parents %}
        {% do aliases.extend(re.findall("\\w+", carrier["relation_name"]) + [carrier.get("identifier") or carrier["alias"]]) %}
        {% set sql.text = marked %}
    {% endfor %}

    {% set found = namespace(use=none, doubt=none) %}
    {% if read or parts | map(attribute="unique_id") | select("in", scope.first_readers) | list %}
        {% set found.use = seawall.column_use(sql.text, events, aliases) %}
        {% if found.use == "names it" %} {% do return({"doubt": none}) %} {% endif %}
        {% set is_pass_through = found.use == "passes it on" and seawall.is_pass_through_view(node, read[0], scope) %}
        {% if found.use in ["passes it on", "selects it"] and not is_pass_through %}
            {% do return({"doubt": none}) %}
        {% endif %}
        {% set found.doubt = seawall.doubt_about_code(parts, sql.text, events, is_pass_through) or (none if is_pass_through else found.use) %}
    {% endif %}
    {% set others = seawall.relations_read(sql.text, scope.relations) | reject("eq", seawall.node_relation_key(node)) | list %}
    {% if others or re.search("(?i)\\b(?:information_schema|pg_catalog|pg_attribute|\\w+_columns\\s*[(]\\s*[)]|pragma_\\w+)", sql.text) %}
        {% set found.doubt = "may read the table by another route than source() or ref()" %}
    {% endif %}
    {% if found.doubt %} {% do return({"doubt": node["name"] ~ " " ~ found.doubt}) %} {% endif %}
    {# The pause hook asks again for each hook that a macro makes. The first answer was about the model's own SQL. #}
    {% do scope.spared.setdefault(node["unique_id"], found.use or "leaves it out") %}
    {% do return(none) %}
{% endmacro %}


{% macro scope_notes(source_id) %}
    {% set state, name = seawall.run_state(), "scope of " ~ source_id %}
    {% if name not in state %}
        {% set source = seawall.source_place(source_id) %}
        {% set downstream, relations = seawall.downstream_of([source_id]), [seawall.relation_key(source)] %}
        {% for unique_id in downstream if graph.nodes[unique_id]["relation_name"] %}
            {% do relations.append(seawall.node_relation_key(graph.nodes[unique_id])) %}
        {% endfor %}
        {% do state.setdefault(name, {
            "source": graph.sources[source.unique_id], "first_readers": seawall.first_readers([source_id])[source_id],
            "downstream": downstream, "relations": relations, "spared": {},
        }) %}
    {% endif %}
    {% do return(state[name]) %}
{% endmacro %}


{# The node with the ephemeral models that are part of its SQL, and the unique ids of the rest of what they read. #}
{% macro inlined_and_read(node) %}
    {% set parts, parents = [node], [] %}
    {% for index in range(graph.nodes | length) %}
        {% if index >= parts | length %} {% break %} {% endif %}
        {% for unique_id in parts[index]["depends_on"]["nodes"] %}
            {% if unique_id not in graph.nodes or graph.nodes[unique_id]["config"]["materialized"] != "ephemeral" %}
                {% do parents.append(unique_id) %}
            {% elif unique_id not in parts | map(attribute="unique_id") | list %}
                {% do parts.append(graph.nodes[unique_id]) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% do return((parts, parents)) %}
{% endmacro %}


{# A macro that looks the relation up may quote it otherwise than dbt does. #}
{% macro with_relation_as(sql, node, word) %}
    {% set parts = [] %}
    {% for part in modules.re.sub('["`]', "", node["relation_name"]).split(".") %}
        {% do parts.append('["`]?' ~ modules.re.escape(part) ~ '["`]?') %}
    {% endfor %}
    {% do return(modules.re.sub('(?i)(?<![\\w."`])' ~ parts | join("[.]") ~ '(?![\\w$."`])', word, sql)) %}
{% endmacro %}


{# Whether a `select *` is a view that stores nothing, has models to let through, and shows the same once replaced. #}
{% macro is_pass_through_view(node, carrier, scope) %}
    {% if node["config"]["materialized"] != "view" or node["unique_id"] not in scope.downstream or node["unique_id"] not in seawall.readers()
        or modules.re.sub("[{][{]\\s*seawall[.]gate[(][)]\\s*[}][}]", "", seawall.hook_texts(node) | join) | trim %}
        {% do return(false) %}
    {% endif %}
    {% set old = adapter.get_relation(node["database"], node["schema"], node["alias"]) %}
    {% if not old or not old.is_view %} {% do return(not old) %} {% endif %}
    {% do return(adapter.dispatch("view_follows_table", "seawall")(node["relation_name"], carrier["relation_name"])) %}
{% endmacro %}
