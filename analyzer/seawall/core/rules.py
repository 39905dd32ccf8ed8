"""The rule tables in the dbt package's `seeds/`, which SQL and Python share."""

import csv
import re
from functools import cache
from pathlib import Path
from typing import Literal, cast

ChangeClass = Literal["additive", "non_breaking", "breaking"]


@cache
def dbt_package_dir() -> Path:
    """The dbt package: inside the wheel, or the repository's root in a checkout."""
    python_package = Path(__file__).resolve().parents[1]
    bundled = python_package / "dbt_package"
    return bundled if bundled.is_dir() else python_package.parents[1]


@cache
def rule_table(name: str) -> tuple[dict[str, str], ...]:
    """The rows of `seeds/seawall_<name>.csv`. An empty cell is an empty string."""
    with (dbt_package_dir() / "seeds" / f"seawall_{name}.csv").open(encoding="utf-8", newline="") as file:
        return tuple(csv.DictReader(file))


def class_of(change_kind: str) -> ChangeClass:
    (row,) = (row for row in rule_table("change_kinds") if row["change_kind"] == change_kind)
    return cast(ChangeClass, row["change_class"])


def is_loader_column(name: str) -> bool:
    """Whether a loader adds a column of this name for itself."""
    return any(re.fullmatch(row["name_pattern"], name.lower()) for row in rule_table("loader_columns"))
