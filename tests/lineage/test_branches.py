"""The names in a branch that the compiled SQL did not take."""

import pytest

from seawall.lineage.models import branch_words

MACROS = [
    {"name": "recent", "macro_sql": "{% macro recent() %} {{ cutoff() }} {% endmacro %}"},
    {"name": "default__cutoff", "macro_sql": "{% macro default__cutoff() %} loaded_at > 0 {% endmacro %}"},
]


def when_incremental(text):
    return "{% if is_incremental() %}" + text + "{% endif %}"


@pytest.mark.parametrize(
    ("raw", "is_named"),
    [
        ("{% set mark = 'loaded_at' %}" + when_incremental("where {{ mark }} > 0"), True),
        ("{% set a %} loaded_at {% endset %}{%- set b = a -%}" + when_incremental("{{ b }}"), True),
        ("{% for c in ['loaded_at'] %}" + when_incremental("{{ c }}") + "{% endfor %}", True),
        (when_incremental("where {{ recent() }}"), True),
        ("{{ 'where loaded_at > 0' if is_incremental() }}", True),
        (
            "{% set mark = 'loaded_at' %} {{ mark }} {{ recent() }}" + when_incremental("where mark > 0"),
            False,
        ),
    ],
)
def test_a_branch_names_what_its_jinja_stands_for(raw, is_named):
    assert ("loaded_at" in branch_words(raw, MACROS)) == is_named
