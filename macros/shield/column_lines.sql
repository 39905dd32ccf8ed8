{# {name: what to compare it by}. Letter case counts only between names that stand side by side and differ in nothing else. #}
{% macro name_keys(publication) %}
    {% set groups, twins, keys = [publication.columns | map(attribute="name") | list], {}, {} %}
    {% set others = publication.remaps | map(attribute="old_name") | list %}
    {% for version in publication.versions %}
        {% do groups.append(version.fields | map(attribute="field_name") | list) %}
        {% do others.extend(version.fields | map(attribute="renamed_from") | select) %}
    {% endfor %}
    {% for names in groups %}
        {% set seen = {} %}
        {% for name in names %}
            {% do twins.update({name | lower: true}) if seen.setdefault(name | lower, name) != name %}
        {% endfor %}
    {% endfor %}
    {% for name in others + seawall.flattened(groups) %}
        {% do keys.update({name: name if name | lower in twins else name | lower}) %}
        {% do keys.setdefault(name.split(".")[0], name.split(".")[0] | lower) %}
    {% endfor %}
    {% do return(keys) %}
{% endmacro %}


{# {version_key: {name's key: field}} of the top-level fields. The fields that are one column through all its renames
   share a `line`. #}
{% macro column_lines(versions, keys, live) %}
    {% set lines, known, last = {}, {}, namespace(fields={}) %}
    {% for version in versions %}
        {% set fields, taken = {}, {} %}
        {% set names = version.fields | map(attribute="field_name") | list %}
        {% for field in version.fields if not field.get("parent_name") %}
            {% set name, head = field.field_name, field.field_name.split(".")[0] %}
            {% if head == name or keys[name] in live or not (head in names or keys[head] in live) %}
                {% do fields.update({keys[name]: dict(field, old_key=keys.get(field.get("renamed_from") or ""))}) %}
            {% elif head not in names %}
                {# A contract may promise a column only through the paths inside it. #}
                {% do fields.setdefault(keys[head], {"field_name": head, "data_type": none, "details": none, "old_key": none}) %}
            {% endif %}
        {% endfor %}

        {# A field keeps its renamed_from through later versions, where it renames nothing. #}
        {% for key, field in fields.items() if field.old_key and field.old_key in known and last.fields.get(key, {}).get("old_key") != field.old_key %}
            {% if field.old_key in last.fields or key not in last.fields %}
                {% do field.update({"line": known[field.old_key]}) %}
                {% do taken.update({field.line: true}) %}
            {% endif %}
        {% endfor %}
        {% for key in fields | select("in", last.fields) | list + fields | reject("in", last.fields) | list if "line" not in fields[key] %}
            {% set line = known[key] if key in known and known[key] not in taken else version.version_key ~ key %}
            {% do fields[key].update({"line": line}) %}
            {% do taken.update({line: true}) %}
        {% endfor %}
        {% for key, field in fields.items() %}
            {% do known.update({key: field.line}) %}
            {% do known.setdefault(field.old_key, field.line) if field.old_key %}
        {% endfor %}
        {% do lines.update({version.version_key: fields}) %}
        {% set last.fields = fields %}
    {% endfor %}
    {% do return(lines) %}
{% endmacro %}


{# The key of the version whose names fit the table best. It decides what a name means that two versions use differently. #}
{% macro followed_version(versions, lines, live) %}
    {% set fits = [] %}
    {% for version in versions %}
        {% set fields = lines[version.version_key] %}
        {% set misfits = fields | reject("in", live) | list + live | reject("in", fields) | list %}
        {% do fits.append((-(misfits | length), version.is_followed, version.version_key)) %}
    {% endfor %}
    {% do return((fits | max)[2]) %}
{% endmacro %}


{# {line: its live column}: by the name in the followed version, else by any other name that it has had, newest first. #}
{% macro live_column_by_line(lines, followed, live, remaps) %}
    {% set found, used, claims = {}, {}, [] %}
    {% set newest_first = [followed] + lines.values() | list | reverse | list %}
    {% for fields in newest_first %}
        {% for key, field in fields.items() %} {% do claims.append((key, field)) %} {% endfor %}
    {% endfor %}
    {% for fields in newest_first %}
        {% for field in fields.values() if field.old_key %}
            {% do claims.append((field.old_key, field)) %}
        {% endfor %}
    {% endfor %}
    {% for key, field in claims %}
        {# After a swap the remap holds, until the contract declares that swap. #}
        {% set now = remaps[key] if key in remaps and not (key in live and field.old_key == remaps[key]) else key %}
        {% if field.line not in found and now in live and now not in used %}
            {% do found.update({field.line: live[now]}) %} {% do used.update({now: true}) %}
        {% endif %}
    {% endfor %}
    {% do return(found) %}
{% endmacro %}
