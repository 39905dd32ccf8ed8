{% macro read_poll_limit(value) %}
    {% if value is none %} {% do return(none) %} {% endif %}
    {% if not modules.re.fullmatch("[0-9]{1,9}([.][0-9]+)?(e-[0-9]+)?", value | string | trim) %}
        {% do seawall.fail("max_poll_minutes is '" ~ value ~ "'. Use a number of minutes, such as 5.") %}
    {% endif %}
    {% do return(value | float) %}
{% endmacro %}


{# The logged sources whose poll interval is at most `max_poll_minutes`. #}
{% macro scope_sql(max_poll_minutes) %}
    {% set log = seawall.log_relations() %}
    select source_id
    from ({{ seawall.current_sources(log.sources, log.contracts) }}) as sources
    where poll_minutes <= cast('{{ max_poll_minutes }}' as double precision)
{% endmacro %}


{% macro sources_in_scope(sources, max_poll_minutes) %}
    {% if max_poll_minutes is none %} {% do return(sources) %} {% endif %}
    {% set ids = set(seawall.fetch(seawall.scope_sql(max_poll_minutes)) | map(attribute="source_id")) %}
    {% do return(sources | selectattr("source_id", "in", ids) | list) %}
{% endmacro %}
