"""One source's contract against the table that the branch would give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product

from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import Definition
from seawall.contracts.versions import major, version_numbers
from seawall.core.errors import Place
from seawall.producers.check.announcements import (
    Step,
    Terms,
    announced_renames,
    announcements_of,
    spoken,
    steps_of,
    terms_of,
)
from seawall.producers.check.pairing import Match, names_of
from seawall.producers.check.past import Timeline
from seawall.producers.check.requirements import Requirements, Unmet, contract_command
from seawall.producers.check.table_changes import TableChange, TableComparison, broken_promises, table_dropped
from seawall.producers.report import Finding, Severity


@dataclass(frozen=True)
class SourceCheck:
    source: BoundSource
    """As published at the ref, if there is a timeline. Otherwise as in the work tree."""
    proposed: BoundSource | None
    timeline: Timeline | None
    now: datetime
    input_flags: str

    @property
    def contract(self) -> Definition:
        return self.source.live_contracts[-1]

    @property
    def successor(self) -> Definition | None:
        return self.proposed.live_contracts[-1] if self.proposed and self.proposed.live_contracts else None

    def of_table(self, match: Match, before: Match | None, breaks: Sequence[Finding]) -> Iterator[Finding]:
        """`before` is the table at the ref, if it can be read there. `breaks` are by a format's own rules."""
        changes = self._closest(self.source, match, before)
        if self.timeline is None:
            yield from map(self._unversioned, changes)
            return
        old = {c.step for c in self._closest(self.source, before, None)} if before else set()
        made = [change for change in changes if change.step not in old]
        subjects = {change.step.subject for change in changes}
        taken_back = [change for pair in self._successions() for change in broken_promises(*pair, match)]
        made += [change for change in taken_back if change.step.subject not in subjects]
        made = _with_format_breaks(made, breaks, self._announced(), TableComparison(self.contract, match))
        needs = self._requirements(match.schema.dialect, made)
        if self.successor is None:
            yield (withdrawal := self.withdrawn())
            if withdrawal.severity != "error":
                return
        judged = [self._judged(change, needs) for change in made]
        yield from judged

        undescribed = self._undescribed_by_successor(match) if self.successor else changes
        is_caught_up = {change.step.subject for change in taken_back} - {c.step.subject for c in undescribed}
        for change in (change for change in changes if change.step in old):
            if change.step.subject in is_caught_up and (lacks := list(needs.version(change))):
                yield self._lacking(change, lacks)
            elif any(change.step == other.step for other in undescribed):
                yield self.inherited(change)
        failing = {finding.column_name or "" for finding in judged if finding.severity == "error"}
        for change in undescribed:
            if change.step not in old and change.step.column not in failing:
                yield self._undescribed(change)

    def of_absent_table(self, place: Place | None, breaks: Sequence[Finding]) -> Iterator[Finding]:
        """`place` is where it was dropped."""
        if self.timeline is None:
            yield self._unversioned(self.absence(place))
            return
        for change in _with_format_breaks([self.absence(place)], breaks, self._announced(), None):
            yield self._judged(change, self._requirements())

    def _announced(self) -> list[Step]:
        return [step for announced in announcements_of(self.source) for step in steps_of(announced)]

    def absence(self, place: Place | None) -> TableChange:
        if place is not None:
            return table_dropped(place)
        text = "the inputs have no table of this name"
        return TableChange("table-missing", Step("retire"), text, self._own(self.contract.place_of("source")))

    def withdrawn(self) -> Finding:
        remains = self.proposed.contracts if self.proposed else []
        text = f"the contract is {f'set to {remains[-1].status}' if remains else 'deleted or renamed'}"
        place = remains[-1].place_of("status") if remains else self._own(self.contract.place)
        change = TableChange("contract-withdrawn", Step("retire"), text, place)
        return self._judged(change, self._requirements())

    def inherited(self, change: TableChange) -> Finding:
        assert self.timeline is not None
        fix = f"It is the same on {self.timeline.revision.label}, so it does not fail this pull request."
        return self.finding(change, "warning", change.text, f"{fix} {self._repair(change)}")

    def finding(self, change: TableChange, severity: Severity, message: str, fix: str) -> Finding:
        return Finding(
            place=change.place if change.place.path else self._own(self.contract.place),
            code=change.code,
            severity=severity,
            message=f"{self.source.source_id}: {message}",
            fix=fix,
            source_id=self.source.source_id,
            contract_version=self.contract.contract_version,
            column_name=change.step.column or None,
            change_class=change.change_class,
            consumers=terms_of(self.source).consumers,
        )

    def _successions(self) -> Iterator[tuple[Definition, Definition]]:
        if self.proposed and self.successor:
            yield self.contract, self.successor
            for older, edited in product(self.source.live_contracts[:-1], self.proposed.live_contracts):
                if major(older.contract_version or "") == major(edited.contract_version or ""):
                    yield older, edited

    def _closest(self, source: BoundSource, match: Match, before: Match | None) -> list[TableChange]:
        """With two live majors, the table may match either."""
        renames = announced_renames(self.source)
        for path, field in self.successor.field_paths() if self.successor else ():
            if field.renamed_from:
                renames[path.removesuffix(field.name) + field.renamed_from] = path
        ignored = source.registry.get("ignore_columns", ())
        readings = (TableComparison(c, match, ignored, renames) for c in reversed(source.live_contracts))
        return min((reading.changes(before) for reading in readings), key=len)

    def _undescribed_by_successor(self, match: Match) -> list[TableChange]:
        assert self.proposed is not None
        if match.table.name.lower() in (name.name for name in names_of(self.proposed)):
            match = match._replace(renamed_from=None)
        return self._closest(self.proposed, match, None)

    def _requirements(self, dialect: str = "any", made: Sequence[TableChange] = ()) -> Requirements:
        assert self.timeline is not None
        has_breaks = any(
            change.change_class == "breaking" and change.code != "type-unknown" for change in made
        )
        return Requirements(
            self.source, self.proposed, self.timeline, self.now, dialect, self.input_flags, has_breaks
        )

    def _judged(self, change: TableChange, needs: Requirements) -> Finding:
        if change.code == "type-unknown":
            return self._unversioned(change)
        # A closed contract only has to list the new column: adding one needs no notice.
        lacks = list(needs.version(change)) if change.code == "column-undeclared" else needs.lacks(change)
        if lacks:
            return self._lacking(change, lacks)
        return self.finding(change, "note", change.text, "It has all that the contract asks for.")

    def _lacking(self, change: TableChange, lacks: list[Unmet]) -> Finding:
        label = change.change_class.replace("_", "-")
        message = f"{change.text}. This {label} change still needs {'; '.join(lack.what for lack in lacks)}"
        hint = [self._repair(change)] if change.code == "table-missing" else []
        hint += [f"{change.advice} Otherwise:"] if change.advice else []
        return self.finding(
            change, "error", message, " ".join([*hint, *(lack.fix for lack in lacks if lack.fix)])
        )

    def _unversioned(self, change: TableChange) -> Finding:
        return self.finding(change, "error", change.text, self._repair(change))

    def _undescribed(self, change: TableChange) -> Finding:
        message = f"the contract in this pull request does not describe the table: {change.text}"
        return self.finding(change._replace(code="contract-mismatch"), "error", message, self._repair(change))

    def _repair(self, change: TableChange) -> str:
        if change.code == "type-unknown":
            return "Cast it to its type where it is made."
        if change.code == "table-missing":
            return (
                "If it has another name, add `relation: schema.table`. If it is made elsewhere, "
                "give that input too."
            )
        if change.step.kind == "retire":
            return "Keep the table, or retire its contract."
        fix = f"Undo it, or run {contract_command('bump', self.source.source_id, self.input_flags)}."
        return f"{fix} If it was renamed, add `{change.may_be.flag}`." if change.may_be else fix

    def _own(self, place: Place) -> Place:
        """A ref's files are named `main:contracts/orders.yml`, which no editor can open."""
        label = f"{self.timeline.revision.label}:" if self.timeline else ""
        return place._replace(path=place.path.removeprefix(label))


def _with_format_breaks(
    changes: Sequence[TableChange],
    breaks: Sequence[Finding],
    announced: Sequence[Step],
    table: TableComparison | None,
) -> list[TableChange]:
    """A break joins the change to its field. Alone, it passes under any announcement that names the field."""
    merged = list(changes)
    for found in breaks:
        column = found.column_name or ""
        twins = [at for at, change in enumerate(merged) if _is_about(change.step, column)]
        if not twins:
            named = (step for step in announced if not column or _is_about(step, column))
            step = (
                Step("retire")
                if found.code == "message-removed"
                else next(named, _step_to_announce(found, table))
            )
            merged.append(TableChange(found.code, step, found.message, found.place, found.fix))
            continue
        at = min(twins, key=lambda position: merged[position].change_class != "breaking")
        twin = merged[at]
        merged[at] = twin._replace(
            code=twin.code if twin.change_class == "breaking" else found.code,
            text=f"{twin.text}. It {found.message.removeprefix(column or 'the message').strip()}",
            advice=twin.advice if found.fix in twin.advice else f"{twin.advice} {found.fix}".strip(),
        )
    return merged


def _is_about(step: Step, column: str) -> bool:
    names = (step.column, step.target) if step.kind == "rename" else (step.column,)
    return column.lower() in map(str.lower, names) or (not column and step.column == "*")


def _step_to_announce(found: Finding, table: TableComparison | None) -> Step:
    """What to announce, where the table's columns show no change."""
    name = found.column_name or "*"
    if table is None or name not in dict(table.contract.field_paths()):
        return Step("add", name)
    column = table.match.table.column(name)
    # Under a new number, a field is another one of the same name.
    if column is None or found.code == "protobuf-field-removed":
        return Step("drop", name)
    return Step("retype", name, column.data_type or "object")


def loosened_terms(check: SourceCheck) -> Iterator[Finding]:
    """Edits of a contract that would weaken the check of the next pull request."""
    if check.timeline is None or check.proposed is None or check.successor is None:
        return
    source_id = check.source.source_id
    old, new = check.contract.contract_version, check.successor.contract_version
    if version_numbers(new or "") < version_numbers(old or ""):
        place = check.successor.place_of("contract_version")
        message = f"{source_id}: the version goes down from {old} to {new}"
        fix = f"Merge {check.timeline.revision.label} into this branch, or publish a higher version."
        yield Finding(place, "version-lowered", "error", message, fix, source_id, old)
    published = terms_of(check.source)
    if losses := list(_losses(published, terms_of(check.proposed))):
        yield Finding(
            place=check.successor.place,
            code="terms-loosened",
            severity="warning",
            message=f"{source_id}: {'; '.join(losses)}",
            fix="It applies once merged. Have the consumers review it.",
            source_id=source_id,
            contract_version=old,
            consumers=published.consumers,
        )


def _losses(published: Terms, proposed: Terms) -> Iterator[str]:
    remaining = {name.lower() for name in proposed.consumers}
    for name in published.consumers:
        if name.lower() not in remaining:
            yield f"{name} is no longer a consumer"
    for change_class in ("breaking", "non_breaking"):
        before, after = published.notice(change_class), proposed.notice(change_class)
        if before is not None and (after is None or after < before):
            label = change_class.replace("_", "-")
            yield f"{label} changes get {spoken(after or timedelta())} of notice, not {spoken(before)}"
