"""What is to become of each changed table."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from seawall.core.errors import InputError
from seawall.dbt_project.manifest import Manifest, Node
from seawall.respond.fix.code import word
from seawall.respond.fix.readers import Reader
from seawall.respond.fix.tables import ChangedTable, Unfixable


@dataclass(eq=False)
class Fix:
    labels: list[ChangedTable]
    """The table's records, one for each dbt source that names it."""
    sources: list[Node] = field(default_factory=list)
    readers: list[Reader] = field(default_factory=list)
    files: set[Path] = field(default_factory=set)
    """The project's own that define the table, or anything below it."""
    contract_lines: list[str] = field(default_factory=list)
    problems: list[Unfixable] = field(default_factory=list)
    """With any, the table is left out of the patch."""

    @property
    def table(self) -> ChangedTable:
        return self.labels[0]

    @property
    def source_keys(self) -> list[str]:
        return [source["unique_id"] for source in self.sources]

    @property
    def edited(self) -> list[Reader]:
        return [reader for reader in self.readers if reader.route]

    @property
    def words(self) -> re.Pattern[str]:
        """What a line has if an edit to it bears on the changes: a column's name, a star or a table."""
        events = (event for label in self.labels for event in label.events)
        names = {name for event in events for name in (event.column_name, event.old_column_name) if name}
        names |= {change.new for change in self.table.shape.changes}
        patterns = [word(name.rpartition(".")[2]).pattern for name in names]
        return re.compile("|".join([*patterns, r"(?<![/(])\*(?!/)", r"\b(?:source|ref)\s*\("]), re.IGNORECASE)

    def tests(self, manifest: Manifest) -> list[Node]:
        """The generic tests that read the table."""
        keys = set(self.source_keys)
        tests = (node for node in manifest.nodes.values() if node.get("test_metadata"))
        return [test for test in tests if keys.intersection(manifest.parents[test["unique_id"]])]

    @contextmanager
    def attempt(self, reader: Reader | None = None) -> Iterator[None]:
        try:
            yield
        except Unfixable as problem:
            if reader and reader.node["resource_type"] == "analysis":
                # No build runs it, so it holds nothing up.
                self.table.notes.append(f"The analysis {reader.name} is left as it is, and may need an edit.")
                reader.route = None
            else:
                self.problems.append(problem)
        except InputError as error:
            self.problems.append(Unfixable(str(error).rstrip(".")))


def fixable(fixes: Sequence[Fix]) -> list[Fix]:
    return [fix for fix in fixes if not fix.problems]
