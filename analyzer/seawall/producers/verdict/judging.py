"""The verdict on a branch: every live contract against the schema that the branch would give."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import Compatibility
from seawall.core.errors import NOWHERE, InputError, Place, did_you_mean
from seawall.producers.findings import CheckReport, Finding
from seawall.producers.produced import ProducedSchema
from seawall.producers.verdict.bypasses import with_bypasses
from seawall.producers.verdict.earlier import Earlier
from seawall.producers.verdict.loosening import loosened_terms
from seawall.producers.verdict.pairing import Match, Tables, labels, names_of, odcs_object
from seawall.producers.verdict.published import Published
from seawall.producers.verdict.source_check import SourceCheck
from seawall.producers.verdict.terms import terms_of
from seawall.producers.verdict.timeline import Timeline
from seawall.producers.verdict.unverified import left_out_files, unverified_statements


@dataclass(frozen=True)
class Branch:
    sources: Mapping[str, BoundSource]
    """The work tree's."""
    schemas: Sequence[ProducedSchema]
    now: datetime
    published: Published | None
    earlier: Earlier
    head: Timeline | None
    input_flags: str
    """For the commands that findings suggest."""
    absent_kinds: frozenset[str]
    """The ODCS `physicalType`s, such as `topic`, that none of the inputs can hold."""

    def mode_of(self, table: str) -> Compatibility | None:
        """As published. Without one it is `backward`, as in a schema registry."""
        check = self._published_by_table.get(table.lower())
        return (check.contract.compatibility or "backward") if check else None

    def judge(self, format_breaks: Iterable[Finding], of_data: Iterable[Finding]) -> CheckReport:
        """`format_breaks` were found by a message format's own rules, and name a table as their source."""
        findings, checked = list(self._published_faults()), []
        breaks: dict[str, list[Finding]] = {}
        for found in format_breaks:
            owner = self._published_by_table.get((found.source_id or "").lower())
            if owner is None:
                findings.append(found)
            # A new optional property is additive, unless the contract itself asks for the strict rule.
            elif found.code != "json-open-object" or owner.contract.compatibility:
                breaks.setdefault(owner.source.source_id, []).append(found)
        for check in self._checks:
            own_breaks = breaks.get(check.source.source_id, [])
            if not own_breaks and self._is_about_another_input(check.source):
                findings += [check.withdrawn()] if check.timeline and not check.successor else []
            else:
                checked.append(check)
                findings += self._of_source(check, own_breaks)
            findings += loosened_terms(check)
        if not checked and not any(finding.severity == "error" for finding in findings):
            raise InputError(self._why_nothing())
        by_table: dict[str, list[BoundSource]] = {}
        for check in checked:
            for name in self._names(check.source):
                by_table.setdefault(name, []).append(check.source)
        findings += unverified_statements(self.schemas, self.earlier.schemas, by_table)
        findings += left_out_files(self.schemas, self.earlier.schemas, by_table)
        findings += of_data
        findings, bypasses = with_bypasses(findings, self.sources.values(), self.head, self.now)
        findings += self._behind(findings)
        return CheckReport(
            checked_at=self.now,
            checked_sources=tuple(check.source.source_id for check in checked),
            findings=tuple(sorted(dict.fromkeys(findings), key=_most_urgent_first)),
            bypasses=bypasses,
            against=self.published.revision.label if self.published else None,
        )

    @cached_property
    def _tables(self) -> Tables:
        return Tables(self.schemas)

    @cached_property
    def _earlier(self) -> Tables:
        return Tables(self.earlier.schemas)

    @cached_property
    def _checks(self) -> list[SourceCheck]:
        """A contract that is new on the branch has nobody to notify, and only has to be true."""
        published = self.published.sources if self.published else {}
        timeline = self.published.timeline if self.published else None
        live = {source_id: source for source_id, source in published.items() if source.live_contracts}
        new = {i: source for i, source in self.sources.items() if source.live_contracts and i not in live}
        checks = []
        for source_id, source in live.items():
            proposed = self.sources.get(source_id) or self._heir(source, new)
            checks.append(SourceCheck(source, proposed, timeline, self.now, self.input_flags))
        return [*checks, *(SourceCheck(s, s, None, self.now, self.input_flags) for s in new.values())]

    @cached_property
    def _published_by_table(self) -> dict[str, SourceCheck]:
        return {name: check for check in self._checks if check.timeline for name in self._names(check.source)}

    def _names(self, source: BoundSource) -> list[str]:
        """In lower case: those that the contract gives its table, and the one that it has now."""
        found = (match.table.name.lower() for match in self._tables.find(source))
        return [*found, *(name.name for name in names_of(source))]

    def _heir(self, source: BoundSource, new: dict[str, BoundSource]) -> BoundSource | None:
        """An ODCS contract's id is its table's name, so it changes when the table is renamed."""
        tables = [id(match.table) for match in self._tables.find(source)]
        for source_id, other in new.items():
            if tables and tables == [id(match.table) for match in self._tables.find(other)]:
                return new.pop(source_id)
        return None

    def _of_source(self, check: SourceCheck, breaks: list[Finding]) -> Iterator[Finding]:
        source = check.source
        found, earlier = self._tables.find(source), self._earlier.find(source)
        if len(found) != 1 and check.timeline and check.proposed:
            found = self._repointed(check.proposed, found, earlier) or found
        if len(found) > 1:
            message = f"{source.source_id} could be {labels(found)}"
            place = (check.successor or check.contract).place_of("source")
            yield Finding(place, "ambiguous-table", "error", message, _how_to_choose(found), source.source_id)
        elif found:
            match, before = found[0], earlier[0] if len(earlier) == 1 else None
            if before and before.table.namespace != match.table.namespace:
                match = match._replace(renamed_from=before.label)
            yield from check.of_table(match, before, breaks)
        elif check.timeline and not earlier and self._earlier.dropped_at(source):
            # The table was gone before this branch, so there is nothing left to withdraw.
            if check.successor:
                yield check.inherited(check.absence(self._tables.dropped_at(source)))
        else:
            place_of_drop = self._tables.dropped_at(source) or (NOWHERE if earlier else None)
            yield from check.of_absent_table(place_of_drop, breaks)

    def _repointed(self, proposed: BoundSource, found: list[Match], earlier: list[Match]) -> list[Match]:
        """The branch's `relation` may settle which table is meant, but not swap it for another."""
        named = self._tables.find(proposed)
        if found:
            is_same = len(earlier) != 1 or [match.label for match in named] == [earlier[0].label]
            return named if is_same and all(match in found for match in named) else []
        if self.earlier.is_whole and not earlier:
            return named
        # An input without history, such as a dump, shows a renamed table only by its new name.
        return [
            match._replace(renamed_from=earlier[0].table.name if earlier else "of the contract")
            for match in named
        ]

    def _is_about_another_input(self, source: BoundSource) -> bool:
        if self._tables.find(source) or self._tables.dropped_at(source) or self._earlier.find(source):
            return False
        kinds = {str(odcs_object(c.odcs).get("physicalType")).lower() for c in source.live_contracts}
        wanted = names_of(source)[0]
        schema = (wanted.namespace or "").rpartition(".")[2]
        namesake = any(t.name.lower() == wanted.name for s in self.schemas for t in s.tables)
        is_elsewhere = wanted.is_relation and bool(schema) and schema not in self._tables.namespaces
        return (
            terms_of(source).kind != "internal"
            or kinds <= self.absent_kinds
            or (is_elsewhere and not namesake)
        )

    def _published_faults(self) -> Iterator[Finding]:
        """The pull request that repairs a published contract has to be able to pass."""
        if self.published is None or not self.published.faults:
            return
        if not self.earlier.is_whole or _shapes(self.earlier.schemas) != _shapes(self.schemas):
            raise InputError(
                f"{self.published.faults[0]} The published contracts cannot be relied on until that is "
                "repaired, in a pull request that changes no table."
            )
        for fault in self.published.faults:
            yield Finding(
                fault.place, "published-faulty", "warning", fault.message, "This pull request repairs it."
            )

    def _behind(self, findings: list[Finding]) -> Iterator[Finding]:
        first = next((finding for finding in findings if finding.severity == "error"), None)
        if first and self.published and self.published.is_ahead():
            ref = self.published.revision.label
            message = f"{ref} has commits that this branch lacks, and what they added looks dropped here"
            yield Finding(
                Place(first.place.path), "branch-behind", "note", message, f"Merge {ref}, or rebase on it."
            )

    def _why_nothing(self) -> str:
        if not self._checks:
            return (
                "No contract is published, so nothing was checked. Drafts enforce nothing: "
                "`seawall contract review` and `publish` make one live."
            )
        source = self._checks[0].source
        guess = did_you_mean(names_of(source)[-1].name, (t.name for s in self.schemas for t in s.tables))
        return (
            f"No contract is about a table of these inputs, so nothing was checked. They have no "
            f"{source.source_id}.{guess} Check the inputs and --contracts, or add `relation: schema.table`."
        )


def _how_to_choose(rivals: Sequence[Match]) -> str:
    """A `relation` can pick only a table whose schema no rival shares. A fixture has none."""
    schemas = Counter((match.table.namespace or "").lower() for match in rivals)
    choices = [m.label for m in rivals if m.table.namespace and schemas[m.table.namespace.lower()] == 1]
    leave_out = "one of the inputs out: those in seawall.yml count as well as the flags"
    if not choices:
        return f"Leave {leave_out}."
    relations = " or ".join(f"`relation: {label}`" for label in choices)
    gates = " The gates still run on the fixture." if any(match.table.files for match in rivals) else ""
    return f"Add {relations} to its contract.{gates} Or leave {leave_out}."


def _shapes(schemas: Sequence[ProducedSchema]) -> list[object]:
    return [(t.name, [column.as_column() for column in t.columns]) for s in schemas for t in s.tables]


def _most_urgent_first(finding: Finding) -> tuple[int, Place]:
    return ("error", "warning", "note").index(finding.severity), finding.place
