"""What one model's SQL does with the columns of its parents."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

EPHEMERAL_PREFIX = "__dbt__cte__"
ANY_COLUMN = "*"
UNNAMED = "?"
"""Starts the name of an output that the warehouse names."""


class Ref(NamedTuple):
    parent: str
    column: str
    is_sure: bool = True


class Star(NamedTuple):
    """A parent's columns, passed on under their own names."""

    parent: str
    excluded: tuple[str, ...] = ()
    is_sure: bool = True


class Parent(NamedTuple):
    unique_id: str
    address: tuple[str, ...]
    """Database, schema and name, in lower case."""
    columns: tuple[str, ...]
    is_open: bool
    """Whether it may have more columns than these."""


@dataclass
class Usage:
    outputs: dict[str, list[Ref]] = field(default_factory=dict)
    stars: list[Star] = field(default_factory=list)
    rows: list[Ref] = field(default_factory=list)
    """These decide which rows there are."""
    named: list[Ref] = field(default_factory=list)
    """Without one of these, the model fails."""
    is_open: bool = True
    problem: str | None = None
    """Why the model could not be analysed."""

    @classmethod
    def unknown(cls, parents: list[str], problem: str) -> "Usage":
        everything = [Ref(parent, ANY_COLUMN, False) for parent in parents]
        return cls(rows=everything, named=list(everything), problem=problem)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Usage":
        return cls(
            {name: [Ref(*ref) for ref in refs] for name, refs in saved["outputs"].items()},
            [Star(parent, tuple(excluded), is_sure) for parent, excluded, is_sure in saved["stars"]],
            [Ref(*ref) for ref in saved["rows"]],
            [Ref(*ref) for ref in saved["named"]],
            saved["is_open"],
            saved["problem"],
        )

    def inputs_of(self, column: str) -> list[Ref]:
        passed = [Ref(s.parent, column, s.is_sure) for s in self.stars if column not in s.excluded]
        if column in self.outputs:
            return self.outputs[column] + [ref._replace(is_sure=False) for ref in passed if ref.is_sure]
        return passed


def words_in(value: Any) -> set[str]:
    """Everything in a text, or in the texts of a setting, that could be a column's name."""
    if isinstance(value, dict | list):
        return set[str]().union(*map(words_in, value.values() if isinstance(value, dict) else value))
    if not isinstance(value, str):
        return set()
    text = value.lower()
    whole = [text] if 0 < len(text) < 64 else []
    return {*whole, *re.findall(r"[\w$]+", text), *re.findall(r'["`]([^"`\n]+)["`]', text)}
