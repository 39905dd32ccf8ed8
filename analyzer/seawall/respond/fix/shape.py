"""The SQL that gives a changed table's columns as its readers knew them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import sqlglot

from seawall.warehouse.base import Adapter, adapter_names


class Change(NamedTuple):
    """A column that readers must get back. Both names are the catalog's."""

    old: str
    new: str
    cast_to: str | None = None
    is_merged: bool = False
    """A loader hid the rename, so earlier rows have their values in the old column."""
    is_remapped: bool = False
    """`seawall.source()` gives the old name already."""
    text_type: str | None = None
    """Set if the column has become text, which a cast may round or cut without an error."""

    @property
    def is_plain_rename(self) -> bool:
        return not (self.cast_to or self.is_merged)


@dataclass(frozen=True)
class Shape:
    columns: tuple[str, ...]
    """As the table has them now."""
    changes: tuple[Change, ...]
    adapter: Adapter
    quoted: Callable[[str], str]

    def with_changes(self, changes: Iterable[Change]) -> "Shape":
        return replace(self, changes=tuple(changes))

    def needs_quotes(self, name: str) -> bool:
        bare = r"[A-Z_][A-Z0-9_]*" if self.adapter.folds_to_upper_case else r"[a-z_][a-z0-9_]*"
        return not re.fullmatch(bare, name) or name.lower() in _reserved_words()

    def name(self, name: str) -> str:
        return self.quoted(name) if self.needs_quotes(name) else name.lower()

    def alias(self, written: str) -> str:
        """Without its quotes, where they change nothing."""
        bare = written.strip('"`')
        return written if bare == written or self.needs_quotes(bare) else bare.lower()

    def plain_name(self, name: str) -> str:
        """For YAML and CSV, which have no SQL quotes."""
        return name if self.needs_quotes(name) else name.lower()

    def value(self, change: Change, prefix: str = "") -> str:
        """`prefix` is a table's alias and a dot."""
        value = prefix + self.name(change.new)
        if change.text_type:
            # No number, date or time can be made of that word, so such a value fails the model.
            there_and_back = f"cast(cast({value} as {change.cast_to}) as {change.text_type})"
            value = f"case when {there_and_back} <> {value} then 'inexact' else {value} end"
        value = f"cast({value} as {change.cast_to})" if change.cast_to else value
        return f"coalesce({value}, {prefix}{self.name(change.old)})" if change.is_merged else value

    def select_list(self, prefix: str = "") -> list[str]:
        by_place = {change.old if change.is_merged else change.new: change for change in self.changes}
        merged = {change.new for change in self.changes if change.is_merged}
        return [
            self.item(by_place[name], prefix) if name in by_place else prefix + self.name(name)
            for name in self.columns
            if name not in merged
        ]

    def star_modifiers(self, prefix: str = "") -> str | None:
        """What follows `*` to the same effect, if anything can. Later columns then still come through."""
        renamed = [change for change in self.changes if not change.is_merged and change.old != change.new]
        if not self.adapter.has_star_modifiers or any(change.cast_to for change in renamed):
            return None
        clauses = {
            "exclude": [self.name(change.new) for change in self.changes if change.is_merged],
            "replace": [self.item(change, prefix) for change in self.changes if change not in renamed],
            "rename": [self.item(change) for change in renamed],
        }
        return " ".join(f"{word} ({', '.join(items)})" for word, items in clauses.items() if items)

    def selection(self, separator: str = ", ") -> str:
        modifiers = self.star_modifiers()
        return separator.join(self.select_list()) if modifiers is None else f"* {modifiers}"

    def earlier_list(self) -> list[str]:
        """The columns with the very types that they had, for which a loader's old column serves alone."""
        merged = {change.new for change in self.changes if change.is_merged}
        before = replace(self, columns=tuple(name for name in self.columns if name not in merged))
        return before.with_changes(change for change in self.changes if not change.is_merged).select_list()

    def item(self, change: Change, prefix: str = "") -> str:
        return f"{self.value(change, prefix)} as {self.name(change.old)}"


@cache
def _reserved_words() -> set[str]:
    """Those of every warehouse: quotes do no harm, and sqlglot has no list for some."""
    dialects = filter(None, map(sqlglot.Dialect.get, adapter_names()))
    return {word for dialect in dialects for word in dialect.generator_class.RESERVED_KEYWORDS}
