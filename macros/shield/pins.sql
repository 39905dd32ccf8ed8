{# "1.2" for 1.2, "1.2" or "v1.2"; none for what is no version. #}
{% macro pin_text(version) %}
    {% set found = modules.re.search("^[vV]?([0-9]{1,9}(?:[.][0-9]{1,9}){0,3})$", version | string | trim) %}
    {% do return(found.group(1) if found else none) %}
{% endmacro %}


{# Leaves the pin on the model that is being parsed. A tag, because dbt adds those up and the model's meta stays its own. #}
{% macro declare_pin(source_name, table_name, version) %}
    {% set pin = seawall.pin_text(version) %}
    {% if pin and model is defined and model.get("resource_type") in ["model", "snapshot"] %}
        {% do config(tags=["seawall_pin:" ~ source_name ~ "." ~ table_name ~ "=" ~ pin]) %}
    {% endif %}
{% endmacro %}


{# [{source_id, version}] for one of graph.nodes. The version is as precise as the model wrote it: "1" or "1.2". #}
{% macro model_pins(node) %}
    {% set pins = [] %}
    {% for tag in node.get("tags", []) | unique(case_sensitive=true) if tag.startswith("seawall_pin:") %}
        {% set name, _, version = tag["seawall_pin:" | length:].rpartition("=") %}
        {% do pins.append({"source_id": seawall.source_id_for(node, name), "version": version}) %}
    {% endfor %}
    {% do return(pins) %}
{% endmacro %}


{# In a package, "source.table" means the package's own source, which has a longer id if the project has a namesake. #}
{% macro source_id_for(node, name) %}
    {% set longer = node.get("package_name") ~ "." ~ name %}
    {% set is_namesake = node.get("package_name") != project_name and longer in seawall.declared_sources() | map(attribute="source_id") %}
    {% do return(longer if is_namesake else name) %}
{% endmacro %}


{# The version of a publication that `pin` means. Fails the model unless it is live. #}
{% macro pinned_version(publication, pin) %}
    {% set source_id, live = publication.source_id, publication.live_versions %}
    {% set wanted = seawall.version_key(pin)[:10 * (pin.count(".") + 1) - 1] %}
    {% set named = [] %}
    {% for version in publication.versions + publication.drafts if version.version_key.startswith(wanted) %}
        {% do named.append(version) %}
    {% endfor %}
    {% set decided = named | rejectattr("status", "in", ["draft", "review"]) | list %}
    {% set head = live | selectattr("major", "eq", wanted[:9]) | first or none %}
    {% set is_covered = head and wanted <= head.version_key %}
    {% set usable = decided | selectattr("version_key", "le", head.version_key) | list if head else [] %}

    {% if usable and usable[-1].status != "retired" %}
        {% do return(dict(usable[-1], head=head)) %}
    {% endif %}
    {# A bump edits the file in place, so only the record still has the columns of an earlier minor version. #}
    {% if is_covered and not named and not publication.has_record %}
        {% do return(dict(head, head=head)) %}
    {% endif %}

    {% set why_not = "is unknown" %}
    {% if decided %}
        {% set is_retired = decided[-1].status == "retired" or wanted[:9] in publication.retired_majors %}
        {% set why_not = "is retired" if is_retired else "is no longer live" %}
    {% elif named %} {% set why_not = "is not published yet (" ~ named[-1].status ~ ")" %}
    {% endif %}
    {% do seawall.fail(
        "Version " ~ pin ~ " of " ~ source_id ~ " " ~ why_not ~ ". " ~ (
            "Live: " ~ live | map(attribute="contract_version") | join(" and ") ~ ". Change the pin in seawall.source() to version="
            ~ live[-1].major | int(base=10) ~ "." if live else "It has no live contract. Publish one, or take version out of seawall.source()."
        )
    ) %}
{% endmacro %}


{% macro warn_of_sunset(publication, version) %}
    {% set head, warned = version.head, seawall.run_state().setdefault("sunset_warnings", {}) %}
    {% set key = model.get("unique_id") ~ " " ~ publication.source_id ~ " " ~ head.major %}
    {% if key not in warned and model.get("resource_type") != "unit_test" %}
        {% do warned.update({key: true}) %}
        {% set successor, day = publication.live_versions[-1], head.sunset_date %}
        {% set tense = "was" if day and day | string < (seawall.now() | string)[:10] else "is" %}
        {% do seawall.warn(
            model.get("name") ~ " reads version " ~ version.contract_version ~ " of " ~ publication.source_id ~ ", which is deprecated."
            ~ (" Its sunset date " ~ tense ~ " " ~ day ~ "." if day else "")
            ~ (" Move to version " ~ successor.contract_version ~ "." if successor.major != head.major else "")
        ) %}
    {% endif %}
{% endmacro %}
