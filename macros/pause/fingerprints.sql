{# Why the lineage that `seawall sync` compiled cannot be trusted for a model, or none.
   analyzer/seawall/pause_scope/fingerprints.py takes the same fingerprints. #}
{% macro doubt_about(unique_id) %}
    {% set state, node = seawall.run_state(), graph.nodes[unique_id] %}
    {% set proof = state.proofs.models.get(unique_id) %}
    {% if not proof %} {% do return("is new since seawall sync") %} {% endif %}

    {% set settings = node["config"] %}
    {% set parts = [node["raw_code"], settings["materialized"], settings.get("sql_header") or ""]
        + (settings["pre-hook"] + settings["post-hook"]) | map(attribute="sql") | list
        + node["depends_on"]["nodes"] | unique(case_sensitive=true) | sort(case_sensitive=true) %}
    {% if seawall.code_fingerprint(parts) != proof.code %}
        {% do return("changed since seawall sync") %}
    {% endif %}
    {% if proof.get("doubt") %} {% do return(proof.doubt) %} {% endif %}

    {% if "changed_macros" not in state %}
        {% do state.update({"changed_macros": seawall.changed_macros(state.proofs.macros)}) %}
    {% endif %}
    {% for name in proof.macros if name in state.changed_macros %}
        {% do return("uses macro " ~ name ~ " that changed since seawall sync") %}
    {% endfor %}
    {# var() would not show a var that dbt_project.yml sets under the project's name. #}
    {% set in_project = adapter.config.vars.to_dict() if proof.vars else {} %}
    {% for name in proof.vars %}
        {% set levels = [adapter.config.cli_vars, in_project.get(project_name), in_project] | select("mapping") %}
        {% set values = [] %}
        {% for level in levels if name in level %} {% do values.append(level[name]) %} {% endfor %}
        {% if seawall.code_fingerprint([values[:1] | string]) != state.proofs.vars[name] %}
            {% do return("uses var " ~ name ~ " that differs from seawall sync's") %}
        {% endif %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}


{# A name stands for its macros in every package and for every adapter, so that a new override shows too. #}
{% macro changed_macros(fingerprints) %}
    {% set bodies = {} %}
    {% for package, members in context.items() if members is mapping and package not in ["dbt", "seawall", "context", "builtins"] %}
        {% for name, member in members.items() if name is string and member is callable and member.macro is defined %}
            {% do bodies.setdefault(name.split("__")[-1], []).append(package ~ "." ~ member.macro.macro_sql) %}
        {% endfor %}
    {% endfor %}
    {% set changed = [] %}
    {% for name, fingerprint in fingerprints.items() %}
        {% do changed.append(name) if seawall.code_fingerprint(bodies.get(name, []) | sort(case_sensitive=true)) != fingerprint %}
    {% endfor %}
    {% do return(changed) %}
{% endmacro %}


{% macro code_fingerprint(parts) %}
    {% do return(local_md5((parts | join("\n--\n")).replace("\r", ""))[:16]) %}
{% endmacro %}
