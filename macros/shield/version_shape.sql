{# The columns of one version, from the table as it is: each a dict of output_name and expression. None where
   seawall.source() should be plain source(). #}
{% macro pinned_columns(source_name, table_name, written) %}
    {% set pin, name = seawall.pin_text(written), source_name ~ "." ~ table_name %}
    {% if pin is none %}
        {% do seawall.fail("The version of " ~ name ~ " in seawall.source() is '" ~ written ~ "'. Write it like version=1 or version='1.2'.") %}
    {% endif %}
    {% do seawall.require_supported_adapter() %}
    {% if not seawall.has_graph() %} {% do return(none) %} {% endif %}
    {% set source_id = seawall.source_id_for(model, name) %}
    {% set publication = seawall.publications(source_id).get(source_id) %}
    {% if not publication %}
        {% do seawall.fail(source_id ~ " is not watched, so it has no version " ~ pin ~ ". Enable it, or take version out of seawall.source().") %}
    {% endif %}
    {% set version = seawall.pinned_version(publication, pin) %}
    {% do seawall.warn_of_sunset(publication, version) if version.head.status == "deprecated" %}

    {% set shapes = publication.setdefault("shapes", {}) %}
    {% do shapes.update({version.version_key: seawall.version_shape(publication, version)}) if version.version_key not in shapes %}
    {% set shape = shapes[version.version_key] %}
    {% if shape.problems %}
        {# The pause says more, and a missing pause hook must not let the wrong shape through. #}
        {% set pause = seawall.reason_to_hold(model) if seawall.is_active() else none %}
        {% do seawall.fail(seawall.printable(
            source_id ~ " cannot be given as version " ~ version.contract_version ~ ".\n" ~ shape.problems | join("\n") ~ ("\n\n" ~ pause if pause else "")
        )) %}
    {% endif %}
    {% do return(shape.columns) %}
{% endmacro %}


{% macro version_shape(publication, version) %}
    {% set keys = seawall.name_keys(publication) %}
    {% set live, remaps, columns, problems = {}, {}, [], [] %}
    {% for column in publication.columns %} {% do live.update({keys[column.name]: column}) %} {% endfor %}
    {% for remap in publication.remaps %}
        {% do remaps.update({keys[remap.old_name]: keys[remap.name]}) %}
    {% endfor %}
    {% set lines = seawall.column_lines(publication.versions, keys, live) %}
    {% set followed = lines[seawall.followed_version(publication.live_versions + [version], lines, live)] %}
    {% set found = seawall.live_column_by_line(lines, followed, live, remaps) %}
    {% set is_folded = publication.columns | map(attribute="name") | join | upper == publication.columns | map(attribute="name") | join %}

    {% for field in lines[version.version_key].values() %}
        {% set column, name = found.get(field.line), field.field_name %}
        {# An earlier minor version has no file left to say it in. #}
        {% set latest = field if column else lines[version.head.version_key].get(keys[name], field) %}
        {% set rule = fromjson(latest.details or "{}").get("derived_from") if not column else none %}
        {% set is_upper = seawall.resolved_name("a") == "A" and (column.name == column.name | upper if column else is_folded) %}
        {% if column and keys[column.name] == keys[name] %} {% set name = column.name %}
        {% elif is_upper and modules.re.search("^[A-Za-z_][A-Za-z0-9_$]*$", name) %}
            {% set name = name | upper %}
        {% endif %}
        {% if rule is string %}
            {% set origin = followed.get(keys.get(rule, rule | lower)) or lines[version.version_key].get(keys.get(rule, rule | lower)) %}
            {% set column = live.get(keys.get(rule, rule | lower)) or (origin and found.get(origin.line)) %}
        {% endif %}

        {% set value = none %}
        {% if column %} {% set value = seawall.merged_column(column.name, publication.get("merges", [])) %}
        {% elif not live %}  {# The table cannot be read, which the warehouse will say best. #}
            {% set value = seawall.quoted_name(name) %}
        {% elif rule is mapping and rule | list == ["value"] %}
            {% set value = "null" if rule.value is none else seawall.literal(rule.value | lower if rule.value is boolean else rule.value) %}
        {% elif rule is not none %}
            {% do problems.append(
                "  " ~ field.field_name ~ " has derived_from: " ~ rule ~ ", which is neither a column of the table nor {value: ...}."
            ) %}
        {% else %}
            {% do problems.append(
                "  " ~ field.field_name ~ " is not in the table. If it has a new name, declare renamed_from in the version that has it. Otherwise give it"
                ~ " derived_from: another_column or derived_from: {value: ...} in this version, or move the pin."
            ) %}
        {% endif %}

        {% if value and live and field.data_type and not (column and column.data_type in publication.types[field.data_type].matches) %}
            {% set value = seawall.cast_to_promise(value, field, publication.types) %}
            {% if not value %}
                {% do problems.append(
                    "  " ~ field.field_name ~ " is " ~ (column.data_type if column else "a constant") ~ ", and Seawall has no cast to " ~ field.data_type
                    ~ " on " ~ seawall.warehouse().name ~ ". Declare a plain type, or cast it in a model of your own."
                ) %}
            {% endif %}
        {% endif %}
        {% do columns.append({"output_name": name, "expression": value}) %}
    {% endfor %}
    {% do return({"columns": columns, "problems": problems if columns else ["  It declares no fields."]}) %}
{% endmacro %}
