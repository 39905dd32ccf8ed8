{# A hook that ran before the gate could empty the very table that a pause protects. dbt runs a package's hooks before
   the project's, and `transaction: false` hooks before all others. The gate cannot be such a hook itself: dbt-snowflake
   never runs those, and on Postgres one leaves the model without a transaction. So for this invocation only, a model
   with an earlier hook gets a second gate in front of it. #}
{% macro put_gate_first() %}
    {% set borrowed = seawall.run_state().setdefault("early_gates", []) %}
    {% for node in graph.nodes.values() if node["config"].get("pre-hook", [])[1:] %}
        {% set in_order = node["config"]["pre-hook"] | sort(attribute="transaction") %}
        {% set gates = [] %}
        {% for hook in in_order if "seawall.gate" in hook["sql"] %} {% do gates.append(hook) %} {% endfor %}
        {% if gates and (in_order[0] != gates[0] or not gates[0]["transaction"]) %}
            {% set hooks = builtins.ref.manifest.nodes[node["unique_id"]].config.pre_hook %}
            {% for is_inside in (in_order | map(attribute="transaction") | list + [true]) | unique %}
                {% do hooks.insert(0, hooks[0].from_dict({"sql": "{" ~ "{ seawall.gate() }" ~ "}", "transaction": is_inside})) %}
                {% do borrowed.append(hooks) %}
            {% endfor %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{# dbt writes the manifest after the run, and it must not look modified. #}
{% macro restore_hook_order() %}
    {% for hooks in seawall.run_state().pop("early_gates", []) %} {% do hooks.pop(0) %} {% endfor %}
{% endmacro %}


{# After Seawall's own statements on a model's connection. Once a COMMIT has been sent as text, psycopg2 never begins
   again, and the model's hooks would not be undone if it failed. #}
{% macro resume_models_transaction() %}
    {% set has_early_hook = model.config.get("pre-hook", []) | rejectattr("transaction") | list %}
    {% do run_query("begin") if adapter.type() == "postgres" and not target.get("autocommit") and not has_early_hook %}
{% endmacro %}
