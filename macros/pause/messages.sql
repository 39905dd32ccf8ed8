{# Why a model may not build in this invocation, or none. #}
{% macro reason_to_hold(node) %}
    {% set state = seawall.run_state() %}
    {% if state.get("verdict") %}
        {% set paragraphs = [] %}
        {% for source_id in state.verdict.held.get(node.unique_id, []) %}
            {% do paragraphs.append(seawall.pause_message(node, source_id, state.verdict.pauses[source_id])) %}
        {% endfor %}
        {% do return(paragraphs | join("\n\n") or (seawall.plain_reader_message(node) if "sieves" in state else none)) %}
    {% endif %}

    {% if "unchecked" not in state %}
        {% do state.update({"unchecked": seawall.downstream_of(seawall.declared_sources() | map(attribute="source_id") | list)}) %}
    {% endif %}
    {% if node.unique_id not in state.unchecked %} {% do return(none) %} {% endif %}
    {% do return(
        "Seawall stopped " ~ node.name ~ ": it reads " ~ state.unchecked[node.unique_id] | join(", ")
        ~ ", and this run's check did not complete, so the source was not checked.\nCause: "
        ~ state.get("failure", "an earlier on-run-start hook failed") ~ ". Fix that and run again."
    ) %}
{% endmacro %}


{% macro pause_message(node, source_id, events) %}
    {% set first, is_data = events[0], not events | rejectattr("gate_name") | list %}
    {% set lines = ["Seawall paused " ~ node.name ~ " because source " ~ source_id ~ (" failed its checks:" if is_data else " changed:")] %}
    {% for event in events[:5] %}
        {% do lines.append("  " ~ event.event_id[:8] ~ "  " ~ event.message ~ (". " ~ event.hint if event.hint else "")) %}
    {% endfor %}
    {% if events[5:] %} {% do lines.append("  and " ~ events[5:] | length ~ " more") %} {% endif %}
    {% set widened_by = seawall.run_state().get("narrowed", {}).get(source_id, {}).get("widened_by") %}
    {% if widened_by %}
        {% do lines.append("Doubt widened the pause beyond the column's readers: " ~ widened_by ~ ".") %}
    {% endif %}
    {% do lines.append("Owner: " ~ (first.owner or "none registered") ~ (" (" ~ first.contact ~ ")" if first.contact else "")) %}
    {% if first.runbook %} {% do lines.append("Runbook: " ~ first.runbook) %} {% endif %}

    {% set key, subject = ("event_id", first.event_id[:8]) if events | length == 1 else ("source_id", source_id) %}
    {% for rename in (events | selectattr("change_type", "eq", "column_rename") | list)[:1] %}
        {% do lines.append("To keep the old name for models that use seawall.source(): seawall resolve " ~ rename.event_id[:8] ~ " --as remapped" ~ seawall.target_flag()) %}
    {% endfor %}
    {% do lines.extend([
        "The pause ends when the data passes. To accept it as it is and resume:" if is_data
        else "The pause ends when the table goes back or a new contract version describes it. To accept the change and resume:",
        "  seawall resolve " ~ seawall.shell_word(subject) ~ " --as accepted --note why" ~ seawall.target_flag(),
        "or, with dbt alone:",
        "  dbt run-operation seawall.resolve --args " ~ seawall.shell_word("{" ~ key ~ ": " ~ seawall.yaml_text(subject) ~ ", note: why}") ~ seawall.target_flag(),
        "To build for a while without deciding: seawall override " ~ seawall.shell_word(source_id) ~ " --for 4h --reason why" ~ seawall.target_flag(),
    ]) %}
    {% do return(lines | join("\n")) %}
{% endmacro %}
