{# The fields inside a STRUCT or MAP type, at every depth, as dicts of `suffix` (".zip"), `parent_suffix`,
   `field_number` and `data_type`. A list of structs has the fields of its element; a map has `key` and `value`. #}
{% macro nested_fields(data_type) %}
    {% set re = modules.re %}
    {% set fields, pending = [], [("", data_type, 1)] %}
    {# A loop over a list also visits what is appended to it. #}
    {% for parent_suffix, text, depth in pending %}
        {% set arrays = re.match("(?i)(?:array[(])*", text).group() %}
        {% set element = text[arrays | length : text | length - arrays.count("(")] %}
        {% set container = re.match("(?is)\\s*(?:[^(]* as )?(struct|row|record|object|map)\\s*\\((.*)\\)[][\\d\\s]*$", element) %}
        {% if container and depth <= 64 %}
            {% for member in seawall.split_members(container.group(2)) %}
                {% if container.group(1) | lower == "map" %}
                    {% set name, member_type = "key" if loop.first else "value", member %}
                {% else %}
                    {% set parts = re.match('(?s)(?:"((?:[^"]|"")*)"|([^\\s:]*))[\\s:]*(.*)', member) %}
                    {% set name = parts.group(2) if parts.group(1) is none else parts.group(1).replace('""', '"') %}
                    {% set member_type = parts.group(3) %}
                {% endif %}
                {% set suffix = parent_suffix ~ "." ~ name %}
                {% do fields.append({
                    "suffix": suffix, "parent_suffix": parent_suffix, "field_number": loop.index, "data_type": member_type
                }) %}
                {% if "(" in member_type %}
                    {% do pending.append((suffix, member_type, depth + 1)) %}
                {% endif %}
            {% endfor %}
        {% endif %}
    {% endfor %}
    {% do return(fields) %}
{% endmacro %}


{# Splits at the commas that are outside parentheses and quotes. #}
{% macro split_members(text) %}
    {% set members, scan = [], namespace(depth=0, start=0) %}
    {% for token in modules.re.finditer("\"[^\"]*\"|'[^']*'|[(),]", text) %}
        {% if token.group() == "(" %} {% set scan.depth = scan.depth + 1 %}
        {% elif token.group() == ")" %} {% set scan.depth = scan.depth - 1 %}
        {% elif token.group() == "," and scan.depth == 0 %}
            {% do members.append(text[scan.start:token.start()]) %} {% set scan.start = token.end() %}
        {% endif %}
    {% endfor %}
    {% do return((members + [text[scan.start:]]) | map("trim") | select | list) %}
{% endmacro %}


{# Whether the path `field` lies inside the column or field `holder`, at any depth. #}
{% macro is_inside(field, holder) -%}
    left(lower({{ field }}), length({{ holder }}) + 1) = lower({{ holder }}) || '.'
{%- endmacro %}
