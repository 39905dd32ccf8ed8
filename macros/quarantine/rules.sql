{# The largest share of rows that may be quarantined, or none where a failure holds the table. dbt's `meta` has not
   been validated, and a fault there must not let rows through. #}
{% macro quarantine_limit(subject) %}
    {% set action = seawall.choice_word(subject.details.on_gate_failure) %}
    {% set written = subject.details.get("max_quarantine_share", 0.1) %}
    {% set share = seawall.as_number(written) %}
    {% set fault = none %}
    {% if action not in ["hold_table", "quarantine_rows"] %}
        {% set fault = "on_gate_failure is '" ~ subject.details.on_gate_failure ~ "'. Use hold_table or quarantine_rows." %}
    {% elif share is none or share < 0 or share > 1 %}
        {% set fault = "max_quarantine_share is '" ~ written ~ "'. Use a share from 0 to 1, or a percentage." %}
    {% endif %}
    {% do seawall.warn(subject.source_id ~ ": " ~ fault ~ " Until then, a failure holds the table.") if fault %}
    {% do return(share if action == "quarantine_rows" and not fault else none) %}
{% endmacro %}


{# Marks the blocking rules whose failure is cured by taking rows away. They judge the whole table whatever its
   gate_window: a bad row would otherwise reach the models by growing old. #}
{% macro mark_row_rules(rules) %}
    {# Only an ODCS rule becomes one of these two, so the seed lacks them. #}
    {% set judges_rows = dict(seawall.rule_gate_kinds(), missing_values=true, invalid_values=true) %}
    {% for rule in rules if rule.mode == "block" and judges_rows.get(rule.check) and "skip" not in rule and rule.unit != "values" %}
        {% set passes_at_zero = not rule.get("is_inverted") and (rule.get("low") is none or (rule.low <= 0 and not rule.get("is_exclusive"))) %}
        {% do rule.update({"judges_rows": passes_at_zero and rule.get("high") is not none}) %}
    {% endfor %}
{% endmacro %}


{# The measurements of row rules that fail. A row rule needs no history, so it can be judged before the others. #}
{% macro failing_measurements(measurements) %}
    {% set rows = measurements | selectattr("measured_value") | list %}
    {% if not rows %} {% do return([]) %} {% endif %}
    {% set results = seawall.gate_results("(" ~ seawall.rows_query(seawall.measurement_columns(), rows) ~ ")", "(" ~ seawall.no_baselines() ~ ")") %}
    {% set names = seawall.fetch("select gate_name from (" ~ results ~ ") as results where outcome = 'fail'") | map(attribute="gate_name") | list %}
    {% do return(measurements | selectattr("gate_name", "in", names) | selectattr("measured_value") | list) %}
{% endmacro %}


{# The rules that a row must keep in this run: those that fail, and those that allow no bad row, since one may arrive
   after the scan. A rule within its tolerance takes no row, and nor does one that the warehouse did not run. #}
{% macro enforced_rules(rules, measurements, failing) %}
    {% set enforced, failed = [], failing | map(attribute="gate_name") | list %}
    {% for rule in rules if rule.name in measurements | map(attribute="gate_name") %}
        {% if rule.name in failed or rule.high == 0 or (rule.get("is_exclusive") and rule.unit == "rows" and rule.high <= 1) %}
            {% do enforced.append(rule) %}
        {% endif %}
    {% endfor %}
    {% do return(enforced) %}
{% endmacro %}
