{# One row per source and kind of change: the action, and the rule that chose it. #}
{% macro policies(sources) %}
    {% set rule_keys = seawall.specific_rule_keys() %}
    with
        written_rules as (
            select
                sources.*,
                kinds.*,
                {% for key, name in [("rule_key", "own_action"), ("fallback_rule_key", "fallback_action")] %}
                    case
                        kinds.{{ key }}
                        {% for rule_key in rule_keys %}
                            when '{{ rule_key }}' then sources.{{ rule_key }}
                        {% endfor %}
                    end as {{ name }},
                {% endfor %}
                case
                    kinds.change_class
                    when 'additive'
                    then tiers.additive_action
                    when 'non_breaking'
                    then tiers.non_breaking_action
                    else tiers.breaking_action
                end as tier_action
            from {{ sources }} as sources
            inner join ({{ seawall.rule_tiers() }}) as tiers on sources.slo_tier = tiers.slo_tier
            cross join ({{ seawall.rule_change_kinds() }}) as kinds
        )

        {% set may_apply = " is not null and (can_auto_migrate or %s <> 'auto_migrate')" %}
        {% set precedence = [
        ("change_kind = 'rows_quarantined'", "'alert_continue'", "'on_gate_failure'"),
        ("change_type = 'gate_failure'", "'pause_and_alert'", "'gate in block mode'"),
        ("problems is not null", "'pause_and_alert'", "'invalid registry entry'"),
        ("own_action" ~ may_apply % "own_action", "own_action", "rule_key"),
        ("fallback_action" ~ may_apply % "fallback_action", "fallback_action", "fallback_rule_key"),
        ("change_class <> 'additive' and drift_policy" ~ may_apply % "drift_policy", "drift_policy", "'drift_policy'"),
        ("kind = 'external' and change_type = 'type_change'", "'pause_and_alert'", "'external default'"),
        ("kind <> 'internal' and change_class = 'breaking'", "'pause_and_alert'", "kind || ' default'"),
        ("kind <> 'internal' and change_class = 'non_breaking'", "'alert_continue'", "kind || ' default'"),
        ("true", "tier_action", "'tier ' || cast(slo_tier as text) || ' default'"),
    ] %}
    select
        source_id,
        change_kind,
        kept_pauses,
        case
            {% for condition, action, _ in precedence %} when {{ condition }} then {{ action }} {% endfor %}
        end as action,
        case
            {% for condition, _, rule in precedence %} when {{ condition }} then {{ rule }} {% endfor %}
        end as policy_rule
    from written_rules
{% endmacro %}


{# The registry keys that set the action for one kind of change. #}
{% macro specific_rule_keys() %}
    {% set keys = [] %}
    {% for key, kind in seawall.rule_registry_keys().items() if key.startswith("on_") and kind == "action" %}
        {% do keys.append(key) %}
    {% endfor %}
    {% do return(keys) %}
{% endmacro %}
