"""The life of one table's events in plain Python, to compare with the SQL. The two share no code."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

# Each type that the histories use, and those that hold every one of its values.
WIDER = {
    "smallint": {"integer", "bigint", "decimal(10,2)", "decimal(12,2)"},
    "integer": {"bigint", "decimal(12,2)"},
    "bigint": set(),
    "decimal(10,2)": {"decimal(12,2)"},
    "decimal(12,2)": set(),
    "varchar": set(),
    "date": set(),
}


class UndecidedError(Exception):
    """The history has reached a case on which the model has no answer."""


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    is_nullable: bool = True
    # Set where the warehouse has one. It lasts until the table is created anew.
    identity: tuple[int, int] | None = None


class Change(NamedTuple):
    change_type: str
    change_class: str
    column_name: str | None = None
    old_column_name: str | None = None
    old_type: str | None = None
    new_type: str | None = None
    rename_confidence: str | None = None


@dataclass(eq=False)
class Event:
    change: Change
    subject: object
    recorded: int
    detected: int
    is_pausing: bool
    is_acknowledged: bool = False
    resolution: str | None = None


@dataclass(eq=False)
class Tracked:
    """One column through time. It has no `accepted` while its add is open, and no `seen` once dropped."""

    accepted: Column | None
    seen: Column | None
    confidence: str | None = None
    stand_in: str | None = None
    """The column that arrived when this one was dropped, and may be it under another name."""


@dataclass
class TableModel:
    actions: dict[str, str]
    """By change class."""
    tracked: list[Tracked]
    """Those that are seen stand in the table's order."""
    accepted_order: dict[Tracked, str] = field(default_factory=dict)
    """The columns and their names just before the open reorder."""
    events: list[Event] = field(default_factory=list)
    is_missing: bool = False
    ending_table_drops: list[Event] = field(default_factory=list)

    def unresolved(self, subject=None):
        return [e for e in self.events if e.resolution is None and subject in (None, e.subject)]

    def pipeline_status(self):
        if any(event.is_pausing for event in self.unresolved()):
            return "paused"
        return "degraded" if self.unresolved() else "running"

    def ack(self, event):
        event.is_acknowledged = True
        if event.change.change_class != "breaking" and not event.is_pausing:
            self.resolve(event)

    def resolve(self, event, resolution="accepted"):
        event.resolution = resolution
        column, change_type = event.subject, event.change.change_type
        part = {"column_rename": "name", "type_change": "type", "nullability_change": "is_nullable"}
        if change_type in part:
            name = part[change_type]
            column.accepted = replace(column.accepted, **{name: getattr(column.seen, name)})
        elif change_type in ("column_add", "column_drop"):
            column.accepted = column.seen

    def check(self, live, now):
        """`live` is the table's columns, or None if it is gone."""
        self.ending_table_drops = self.unresolved("table") if live else []
        if live is None:
            if not self.is_missing:
                self._open(Change("table_drop", "breaking"), "table", now, [])
            self.is_missing = True
            return
        self.is_missing = False
        self.tracked = [column for column in self.tracked if column.accepted or column.seen]
        before = [column for column in self.tracked if column.seen]
        self._note_order(before)
        became = pair(self.tracked, live)
        by_name = {new.name: column for column, new in became.items()}
        after = [by_name.get(new.name) or Tracked(None, None) for new in live]
        became = dict(zip(after, live, strict=True))

        # The table went back: whatever had stood in for a column that returns leaves without an event.
        given_back = {column.stand_in for column in became if not column.seen} | {
            new.name
            for column, new in became.items()
            if column.accepted and column.accepted.name == new.name != (column.seen and column.seen.name)
        }
        self.tracked = after + [column for column in self.tracked if column not in became]
        for column in self.tracked:
            if column not in became and column.seen and column.seen.name in given_back:
                column.accepted = None
            if column in became:
                column.stand_in = None
            column.seen = became.get(column)
            self._settle(column, differences(column), now)
        self._check_order(before, after, now)
        for event in self.unresolved("table"):
            event.resolution = "reverted"

    def _note_order(self, columns):
        if not self.unresolved("order"):
            self.accepted_order = {column: column.seen.name for column in columns}
            return
        for column in columns:
            names = {column.seen.name, (column.accepted or column.seen).name}
            if [c for c, name in self.accepted_order.items() if name in names] != [column] * (
                column in self.accepted_order
            ):
                raise UndecidedError("the record finds a column's place by a name that is gone or reused")

    def _check_order(self, before, after, now):
        staying = [column for column in after if column in before]
        accepted = [column for column in self.accepted_order if column in staying]
        is_reordered = accepted != [column for column in staying if column in accepted]
        has_moved = staying != [column for column in before if column in staying]
        changes = [Change("column_reorder", "non_breaking")] if is_reordered else []
        self._settle("order", changes, now, has_moved and is_reordered)

    def _settle(self, subject, changes, now, has_moved=False):
        """Makes the subject's unresolved events be `changes`. Anything new among them opens all anew."""
        earlier = self.unresolved(subject)
        if has_moved or not set(changes) <= {event.change for event in earlier}:
            for change in changes:
                predecessors = [
                    event
                    for event in earlier
                    if event.change.change_type in (change.change_type, "column_drop")
                    or change.change_type == "column_drop"
                ]
                self._open(change, subject, now, predecessors)
        for event in earlier:
            if event.resolution is None and event.change not in changes:
                event.resolution = "reverted"

    def _open(self, change, subject, now, predecessors):
        if change.change_class == "breaking":
            # A table that comes back broken is the same incident.
            predecessors += self.ending_table_drops
        for event in predecessors:
            event.resolution = "superseded"
        action = self.actions[change.change_class]
        is_pausing = action == "pause_and_alert" or any(event.is_pausing for event in predecessors)
        event = Event(change, subject, now, min([now, *(e.detected for e in predecessors)]), is_pausing)
        self.events.append(event)
        if action == "auto_migrate" and not is_pausing:
            self.resolve(event, "auto_migrated")


def differences(column):
    old, new = column.accepted, column.seen
    if old is None:
        return [Change("column_add", "additive", new.name, new_type=new.type)] if new else []
    if new is None:
        return [Change("column_drop", "breaking", old.name, old_type=old.type)]
    changes = []
    if old.name != new.name:
        changes.append(Change("column_rename", "breaking", new.name, old.name, None, None, column.confidence))
    if old.type != new.type:
        change_class = "non_breaking" if new.type in WIDER[old.type] else "breaking"
        changes.append(Change("type_change", change_class, new.name, None, old.type, new.type))
    if old.is_nullable != new.is_nullable:
        changes.append(
            Change("nullability_change", "breaking" if new.is_nullable else "non_breaking", new.name)
        )
    return changes


def pair(tracked, live):
    """What each tracked column has become. Notes the confidence of renames and the stand-ins of drops."""
    seen = [column for column in tracked if column.seen]
    has_identity = bool(live[0].identity) and live[0].identity[0] == seen[0].seen.identity[0]
    key = (lambda c: c.identity) if has_identity else (lambda c: c.name)
    became = {column: new for column in seen for new in live if key(column.seen) == key(new)}

    for new in [new for new in live if new not in became.values()]:
        claims = [
            column
            for column in tracked
            if column not in became and column.accepted and column.accepted.name == new.name
            # The same name with another identity was dropped and added.
            if not (column.seen and column.seen.name == new.name)
        ]
        if len(claims) > 1:
            raise UndecidedError("two lost columns have the same claim to a name that is back")
        became |= dict.fromkeys(claims, new)

    survivor_of = {new: column for column, new in became.items() if column.seen}
    old_gaps = gaps([(column, column if column in became else None) for column in seen])
    new_gaps = gaps([(n, survivor_of.get(n)) for n in live if n in survivor_of or n not in became.values()])
    in_its_place = {}
    for (previous, following), lost in old_gaps.items():
        arrived = new_gaps.get((previous, following), [])
        in_its_place |= zip(lost, arrived, strict=False)
        if following and not has_identity and [c.seen.type for c in lost] == [new.type for new in arrived]:
            became |= zip(lost, arrived, strict=True)

    added = [new for new in live if new not in became.values()]
    for column in seen:
        is_renamed = column.accepted and column.accepted.name != column.seen.name
        if column not in became:
            namesake = [new for new in added if new.name == column.seen.name]
            same_type = [new for new in added if new.type == column.seen.type]
            stand_in = next((c[0] for c in (namesake, same_type) if len(c) == 1), in_its_place.get(column))
            column.stand_in = stand_in and stand_in.name
        elif became[column].name != column.seen.name:
            # A chain of renames is as sure as its weakest link.
            is_certain = key(became[column]) == key(column.seen) and not (
                is_renamed and column.confidence == "likely"
            )
            column.confidence = "certain" if is_certain else "likely"
    return became


def gaps(placed):
    """Groups the items that are no survivor by the survivors on either side of them."""
    found = defaultdict(list)
    for index, (item, survivor) in enumerate(placed):
        if survivor is None:
            previous = next((s for _, s in reversed(placed[:index]) if s), None)
            following = next((s for _, s in placed[index:] if s), None)
            found[previous, following].append(item)
    return found
