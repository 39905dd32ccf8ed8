{# {"value": the value in its stored form}, or {"problem": the rest of a sentence that begins with the key}.
   The analyzer's contracts/ reads the same values. #}
{% macro read_value(value_kind, value) %}
    {% if value_kind == "detail" %} {% do return({"value": value}) %} {% endif %}
    {% if value_kind == "routes" %} {% do return(seawall.read_routes(value)) %} {% endif %}
    {% if value_kind == "patterns" %}
        {% set patterns = seawall.as_list(value) %}
        {% if patterns | select("iterable") | reject("string") | list %}
            {% do return({"problem": "must be a list of patterns, such as [_fivetran_*]."}) %}
        {% endif %}
        {% do return({"value": patterns | map("string") | list}) %}
    {% endif %}
    {% if value is iterable and value is not string %}
        {% do return({"problem": "must be one value, not a list or a mapping."}) %}
    {% endif %}

    {% set text = value | string | trim %}
    {% if value_kind == "text" %} {% do return({"value": text or none}) %}
    {% elif value_kind == "minutes" %}
        {% set minutes = seawall.as_number(modules.re.sub("(?<=[0-9])_(?=[0-9])", "", text)) %}
        {% if minutes and minutes >= 0.001 and minutes < 1000000 and "%" not in text %}
            {% do return({"value": minutes}) %}
        {% endif %}
        {% do return({"problem": "is '" ~ text ~ "'. Use a number of minutes above 0."}) %}
    {% elif value_kind == "version" %}
        {% if modules.re.search("^[vV]?[0-9]{1,9}([.-][0-9]{1,9}){0,3}$", text) %}
            {% do return({"value": text}) %}
        {% endif %}
        {% do return({"problem": "is '" ~ text ~ "'. Use numbers and dots, in quotes, such as \"1.2.0\"."}) %}
    {% endif %}

    {% set meanings = seawall.rule_registry_values()[value_kind] %}
    {% set word = seawall.choice_word(text) %}
    {% if word in meanings %}
        {% do return({"value": fromjson(meanings[word]) if value_kind in ["tier", "boolean"] else meanings[word]}) %}
    {% endif %}
    {% set choices = meanings.values() | unique | sort | list %}
    {% set guess = "" if value_kind == "tier" else " Did you mean '" ~ seawall.nearest(word, choices) ~ "'?" %}
    {% do return({"problem": "is '" ~ text ~ "'. Use one of " ~ choices | join(", ") ~ "." ~ guess}) %}
{% endmacro %}


{# Letter case does not count, and a space or a hyphen is an underscore. #}
{% macro choice_word(value) %}
    {% do return(modules.re.sub("[- ]", "_", value | string | trim | lower)) %}
{% endmacro %}


{# The value of an unknown key is never repeated or stored: it could be a webhook's secret address. #}
{% macro read_routes(value) %}
    {% set keys = {"channel": "text", "severity": "severity", "escalation_policy": "text"} %}
    {% set routes = [] %}
    {% for written in seawall.as_list(value) %}
        {% set route = {} %}
        {% for key, part in (written if written is mapping else {"channel": written}).items() if part is not none or key not in keys %}
            {% if key not in keys %}
                {% do return({"problem": "has the unknown key '" ~ key ~ "'. Did you mean '" ~ seawall.nearest(key, keys) ~ "'?"}) %}
                {% elif "://" in part | string %}
                {% do return({"problem": key ~ " is an address, which may be a secret. Use the route's name."}) %}
            {% endif %}
            {% set read = seawall.read_value(keys[key], part) %}
            {% if "problem" in read %} {% do return({"problem": key ~ " " ~ read.problem}) %} {% endif %}
            {% do route.update({key: read.value}) %}
        {% endfor %}
        {% do routes.append(route) %}
    {% endfor %}
    {% do return({"value": routes}) %}
{% endmacro %}
