"""SQL reads the rule tables from a generated macro and Python from seeds/, so the two must not part."""

import runpy

from tests.support.checkout import ROOT


def test_the_macro_is_what_the_seeds_render():
    generator = runpy.run_path(str(ROOT / "scripts" / "generate_rule_macros.py"))
    written = (ROOT / "macros" / "rules" / "rule_tables.sql").read_text(encoding="utf-8")
    assert written == generator["render"](), "Run python scripts/generate_rule_macros.py"
