"""Jinja that dbt 2 accepts and reads otherwise than dbt-core."""

import re

import jinja2

from tests.support.checkout import ROOT

JINJA = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
MATERIALIZATION = re.compile(r"{%-? *(end)?materialization.*?%}")


def chained_comparisons(text):
    tree = JINJA.parse(MATERIALIZATION.sub("", text))
    return [node.lineno for node in tree.find_all(jinja2.nodes.Compare) if node.ops[1:]]


def test_no_comparison_is_chained():
    # dbt 2 reads `a == b == c` as `(a == b) == c`.
    assert chained_comparisons("{{ a == b }}\n{{ a == b == c }}") == [2]
    files = [file for folder in ("macros", "models") for file in (ROOT / folder).rglob("*.sql")]
    found = {file.name: chained_comparisons(file.read_text(encoding="utf-8")) for file in files}
    assert {name: lines for name, lines in found.items() if lines} == {}
