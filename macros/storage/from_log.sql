{# A log table for a model to select from, under an alias. Only Seawall's own project has a model for each, for the unit
   tests to fill: in a user's, every node slows every run. #}
{% macro from_log(name) %}
    {% if project_name == "seawall" %} {% do return(seawall.input("stg_seawall__" ~ name)) %} {% endif %}
    {% do return("(" ~ (seawall.select_from_log(name) if execute else "") ~ ")") %}
{% endmacro %}
