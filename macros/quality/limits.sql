{# What a rule's score is held to. The score is in `unit`: rows, share, minutes, ratio, z or values. It fails outside
   `low` and `high`, and warns outside `warn_below` and `warn_above`. #}
{% macro gate_limits(rule) %}
    {% set written = rule.get("block_threshold", rule.get("threshold")) %}
    {% set number, warn = seawall.as_number(written), seawall.as_number(rule.get("warn_threshold")) %}
    {% set limits, wanted = {}, "a number" %}

    {% if rule.check == "freshness" %}
        {% set limits = {"unit": "minutes", "high": seawall.as_minutes(written), "warn_above": seawall.as_minutes(rule.get("warn_threshold"))} %}
        {% set wanted = "a duration, such as 45 minutes" %}
    {% elif rule.check == "row_count" %}
        {% set limits = {"unit": "rows", "low": seawall.as_number(rule.get("min", written)), "high": seawall.as_number(rule.get("max")), "warn_below": warn} %}
        {% set wanted = "min or max" %}
    {% elif rule.check == "row_count_within_baseline" %}
        {% set band = [0.5, 2] if written is none else seawall.as_band(written) %}
        {% set band = [seawall.as_number(rule.get("min", band[0])), seawall.as_number(rule.get("max", band[1]))] if band | length == 2 else [none, none] %}
        {% set limits, wanted = {"unit": "ratio", "low": band[0], "high": band[1]}, "a band, such as 0.50_to_2.00_of_dow_baseline" %}
        {% do limits.update(dict(zip(["warn_below", "warn_above"], seawall.as_band(rule.warn_threshold)))) if "warn_threshold" in rule %}
    {% elif rule.check == "distribution_z_shift" %}
        {% set limits = {"unit": "z", "high": 5 if written is none else number, "warn_above": 3 if written is none and warn is none else warn} %}
    {% elif rule.check == "json_keys" or (rule.check == "accepted_values" and ("values" not in rule or "history" in written | string | lower)) %}
        {% set limits = {"unit": "values", "high": number or 0, "warn_above": warn} %}
    {% elif rule.check == "sql" %}
        {% set has_bounds = "min" in rule or "max" in rule %}
        {% set limits = {"unit": "rows", "low": seawall.as_number(rule.get("min")), "high": seawall.as_number(rule.get("max")) if has_bounds else number or 0, "warn_above": warn} %}
    {% elif rule.check == "null_rate" %}
        {% set limits = {"unit": "share", "high": number if number is not none and number <= 1 else none, "warn_above": warn} %}
        {% set wanted = "a share from 0 to 1, or a percentage" %}
    {% else %}
        {# A fraction or a percentage is a share of the rows, and a whole number counts them. #}
        {% set is_share = number is not none and ((number > 0 and number < 1) or "%" in written | string) %}
        {% set limits = {"unit": "share" if is_share else "rows", "high": 0 if written is none else number, "warn_above": warn} %}
    {% endif %}

    {% if limits.get("low") is none and limits.get("high") is none and (written is not none or limits.get("warn_above") is none) %}
        {% do limits.update({"skip": ("error", "its threshold is " ~ ("missing" if written is none else "'" ~ written ~ "'") ~ ". Use " ~ wanted ~ ".")}) %}
    {% endif %}
    {% do return(limits) %}
{% endmacro %}


{# The two ratios of `0.5_to_2`, or those within a bare share of 1. Empty for anything else. #}
{% macro as_band(value) %}
    {% set ratio, number = "([0-9]{0,9}[.]?[0-9]{1,9}%?)", seawall.as_number(value) %}
    {% set ends = modules.re.match("(?i)\\s*" ~ ratio ~ "[_ ]*(?:to|-)[_ ]*" ~ ratio, value | string) %}
    {% if number is not none %} {% do return([1 - number, 1 + number]) %} {% endif %}
    {% do return([seawall.as_number(ends.group(1)), seawall.as_number(ends.group(2))] if ends else []) %}
{% endmacro %}


{# An ODCS quality rule as one of Seawall's checks, with the limits that its operator sets. #}
{% macro odcs_rule(rule) %}
    {% set said = rule.odcs %}
    {% set arguments = said.get("arguments") or said %}
    {% set metric = (said.get("metric") or said.get("rule") or "") | lower %}
    {% set check = "sql" if rule.check == "sql" else {
        "nullvalues": "not_null", "nullcheck": "not_null", "missingvalues": "missing_values", "rowcount": "row_count",
        "invalidvalues": "invalid_values", "validvalues": "invalid_values", "duplicatevalues": "unique", "duplicatecount": "unique",
    }.get(metric) if said.get("type", "library") == "library" else none %}
    {% if not check %}
        {% set what = "the metric '" ~ metric ~ "'" if metric else "the engine '" ~ said.engine ~ "'" if said.get("engine") else "a rule in words" %}
        {% do return({"skip": ("not_evaluated", "Seawall cannot run " ~ what)}) %}
    {% endif %}

    {% set is_share = said.get("unit") | string | lower in ["percent", "%"] and check not in ["sql", "row_count"] %}
    {% set translated = {"check": check, "unit": "share" if is_share else "rows", "high": 0} %}
    {% for operator, (sides, is_exclusive, is_inverted) in {
        "mustBe": (["low", "high"], false, false),
        "mustNotBe": (["low", "high"], false, true),
        "mustBeGreaterThan": (["low"], true, false),
        "mustBeGreaterOrEqualTo": (["low"], false, false),
        "mustBeLessThan": (["high"], true, false),
        "mustBeLessOrEqualTo": (["high"], false, false),
        "mustBeBetween": (["low", "high"], true, false),
        "mustNotBeBetween": (["low", "high"], true, true),
    }.items() if operator in said %}
        {% do translated.update({"high": none, "is_exclusive": is_exclusive, "is_inverted": is_inverted}) if "is_exclusive" not in translated %}
        {% for side, written in zip(sides, seawall.as_list(said[operator]) * 2) %}
            {% set number = seawall.as_number(written) %}
            {% if number is none %}
                {% do return({"skip": ("not_evaluated", operator ~ " is not a number")}) %}
            {% endif %}
            {% do translated.update({side: number / 100 if is_share else number}) %}
        {% endfor %}
    {% endfor %}
    {% if check == "row_count" and "is_exclusive" not in translated %}
        {% do return({"skip": ("not_evaluated", "it has no operator, such as mustBeGreaterThan")}) %}
    {% endif %}

    {% for name, key in {"validValues": "values", "missingValues": "values", "pattern": "pattern", "properties": "columns"}.items() %}
        {% do translated.update({key: arguments[name]}) if arguments.get(name) is not none %}
    {% endfor %}
    {% do return(translated) %}
{% endmacro %}


{# None for what is no number. A percentage becomes a share. #}
{% macro as_number(value) %}
    {% set found = modules.re.search("^\\s*([-+]?(?:[0-9]{1,40}[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]{1,2})?)\\s*(%?)\\s*$", value | string) %}
    {% do return(found.group(1) | float / (100 if found.group(2) else 1) if found else none) %}
{% endmacro %}


{# A duration such as `45 minutes`, `<= 1h 30m`, `P1DT6H` or a bare number of minutes. None for anything else, such as
   the months of `P1M`. #}
{% macro as_minutes(value) %}
    {% set text, amount, parts = value | string | lower | trim, "([0-9]{1,7}(?:[.][0-9]+)?)", [] %}
    {% set bare = modules.re.search("^(?:<=?|within)?\\s*" ~ amount ~ "$", text) %}
    {% set part = amount ~ "[\\s_-]*(seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?|wks?|w)" %}
    {% set whole = "(?!p[^t]*m)(?:<=?|within|pt?)?\\s*(?:" ~ part ~ "(?:t|\\s+and\\s+|\\s*)){1,5}" %}
    {% for number, unit in modules.re.findall(part, text) if modules.re.search("^" ~ whole ~ "$", text) %}
        {% do parts.append(number | float * {"s": 1 / 60, "m": 1, "h": 60, "d": 1440, "w": 10080}[unit[0]]) %}
    {% endfor %}
    {% do return(bare.group(1) | float if bare else parts | sum if parts else none) %}
{% endmacro %}
