{# Names come from other people's tables, so control characters are kept off the terminal. #}
{% macro printable(text) %}
    {% do return(modules.re.sub("[\\x00-\\x09\\x0b-\\x1f\\x7f-\\x9f]", "?", text)) %}
{% endmacro %}


{% macro say(message) %} {% do log("Seawall: " ~ seawall.printable(message), info=true) %} {% endmacro %}


{# Not exceptions.warn(): under --warn-error that would abort the run, and one bad source would stop the others. #}
{% macro warn(message) %} {% do seawall.say("WARNING: " ~ message) %} {% endmacro %}


{% macro fail(message) %} {% do exceptions.raise_compiler_error("Seawall: " ~ message) %} {% endmacro %}


{% macro counted(count, noun) %}
    {% do return(count | int ~ " " ~ noun ~ ("" if count == 1 else "s")) %}
{% endmacro %}


{% macro abridged(names, most=5) %}
    {% set rest = names | length - most %}
    {% do return(names[:most] | join(", ") ~ (" and " ~ rest ~ " more" if rest > 0 else "")) %}
{% endmacro %}


{% macro shown_time(moment) %}
    {% do return((moment | string)[:16].replace("T", " ") ~ " UTC") %}
{% endmacro %}


{% macro shell_word(text) %}
    {% do return(text if text and not modules.re.search("^\\W|[^\\w.-]", text) else "'" ~ text.replace("'", "'\\''") ~ "'") %}
{% endmacro %}


{# Ends a command that a message suggests. The reader's default target is seldom the one that records. #}
{% macro target_flag() %} {% do return(" --target " ~ seawall.shell_word(target.name)) %} {% endmacro %}


{# Always quoted: YAML would read an id such as 00123456 as a number. #}
{% macro yaml_text(text) %}
    {% do return('"' ~ text.replace("\\", "\\\\").replace('"', '\\"') ~ '"') %}
{% endmacro %}


{# The choice that shares the largest part of its letter pairs with `word`. #}
{% macro nearest(word, choices) %}
    {% set scored = [] %}
    {% for choice in choices %} {% do scored.append((seawall.likeness(word, choice), choice)) %} {% endfor %}
    {% do return((scored | max)[1]) %}
{% endmacro %}


{% macro likeness(word, other) %}
    {% set letter_pairs = modules.re.compile("(?=(..))") %}
    {% set own, others = set(letter_pairs.findall(" " ~ word | string | lower ~ " ")), set(letter_pairs.findall(" " ~ other | lower ~ " ")) %}
    {% do return((own.intersection(others) | length) / (own.union(others) | length)) %}
{% endmacro %}


{% macro with_commas(number) %}
    {% do return(modules.re.sub("(?<=[0-9])(?=([0-9]{3})+$)", ",", number | int | string)) %}
{% endmacro %}
