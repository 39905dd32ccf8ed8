{# One row per source and kind of change: the action, and the rule that chose it. #}
{% macro policies(sources) %}
    {% set rule_keys = seawall.specific_rule_keys() %}
    {# (condition, action, rule): the first that holds wins. #}
    {% set may_apply = "(RULE <> 'auto_migrate' or (RULE is not null and can_auto_migrate))" %}
    {% set precedence = [
        ("change_kind = 'rows_quarantined'", "'alert_continue'", "'on_gate_failure'"),
        ("change_type = 'gate_failure'", "'pause_and_alert'", "'gate in block mode'"),
        ("problems is not null", "'pause_and_alert'", "'invalid registry entry'"),
        (may_apply.replace("RULE", "own_action"), "own_action", "rule_key"),
        (may_apply.replace("RULE", "fallback_action"), "fallback_action", "fallback_rule_key"),
        ("change_class <> 'additive' and " ~ may_apply.replace("RULE", "drift_policy"), "drift_policy", "'drift_policy'"),
        ("kind = 'external' and change_type = 'type_change'", "'pause_and_alert'", "'external default'"),
        ("kind <> 'internal' and change_class = 'breaking'", "'pause_and_alert'", "kind || ' default'"),
        ("kind <> 'internal' and change_class = 'non_breaking'", "'alert_continue'", "kind || ' default'"),
        ("true", "tier_action", seawall.sentence("tier {=slo_tier} default")),
    ] %}
    with
        rules as (
            select
                tiers.slo_tier as rule_tier,
                kinds.*,
                case
                    kinds.change_class
                    when 'additive'
                    then tiers.additive_action
                    when 'non_breaking'
                    then tiers.non_breaking_action
                    else tiers.breaking_action
                end as tier_action
            from ({{ seawall.rule_tiers() }}) as tiers
            cross join ({{ seawall.rule_change_kinds() }}) as kinds
        ),

        written_rules as (
            select
                sources.*,
                {% for key, name in [("rule_key", "own_action"), ("fallback_rule_key", "fallback_action")] %}
                    case
                        rules.{{ key }}
                        {%- for rule_key in rule_keys %} when '{{ rule_key }}' then {{ rule_key }}{% endfor %}
                    end as {{ name }},
                {% endfor %}
                rules.*
            from
                {{ sources }} as sources
                {{ seawall.left_join() }} rules on sources.slo_tier = rules.rule_tier
                {{ seawall.where_joined("sources.source_id is not null") }}
        ),

        decided as (
            select
                *,
                case
                    {%- for row in precedence %} when {{ row[0] }} then {{ loop.index }}{% endfor %}
                end as winner
            from written_rules
        )

    select
        source_id,
        change_kind,
        kept_pauses,
        case
            winner {%- for row in precedence %} when {{ loop.index }} then {{ row[1] }}{% endfor %}
        end as action,
        case
            winner {%- for row in precedence %} when {{ loop.index }} then {{ row[2] }}{% endfor %}
        end as policy_rule
    from decided
{% endmacro %}


{# The registry keys that set the action for one kind of change. #}
{% macro specific_rule_keys() %}
    {% set keys = [] %}
    {% for key, kind in seawall.rule_registry_keys().items() if key.startswith("on_") and kind == "action" %}
        {% do keys.append(key) %}
    {% endfor %}
    {% do return(keys) %}
{% endmacro %}
