"""Only a warehouse's own macros name it. tests/warehouse/test_seam.py does the same for Python."""

import re

from tests.support.checkout import ROOT

WAREHOUSES = [folder.name for folder in (ROOT / "macros" / "adapters").iterdir() if folder.is_dir()]
NAME = re.compile("|".join(WAREHOUSES), re.IGNORECASE)


def naming(folder, pattern):
    files = [file for file in (ROOT / folder).rglob(pattern) if file.parent.name not in WAREHOUSES]
    return [str(file.relative_to(ROOT)) for file in files if NAME.search(file.read_text(encoding="utf-8"))]


def test_no_shared_macro_or_model_names_a_warehouse():
    # The seeds' spellings of types, as a macro.
    assert naming("macros", "*.sql") + naming("models", "*.sql") == ["macros/rules/rule_tables.sql"]


def test_each_warehouse_has_both_folders():
    modules = ROOT / "analyzer" / "seawall" / "warehouse"
    assert sorted(WAREHOUSES) == sorted(file.parent.name for file in modules.glob("*/connection.py"))
