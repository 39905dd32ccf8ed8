"""Which renames a user confirms. `macros/shield/confirm.sql` decides the same for `dbt run-operation`."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from shlex import quote
from typing import NamedTuple

from seawall.core.errors import InputError, did_you_mean


class LoggedEvent(NamedTuple):
    """A change to a top-level column, as the log has it."""

    event_id: str
    revision: int
    change_kind: str
    column_name: str
    old_column_name: str | None
    partner_name: str | None
    old_type: str | None
    new_type: str | None
    detected_at: datetime
    is_open: bool

    @property
    def lost_name(self) -> str | None:
        is_missing = self.change_kind == "contract_mismatch" and not self.new_type
        return self.column_name if is_missing or self.change_kind == "column_drop" else self.old_column_name


class RenamePair(NamedTuple):
    event: LoggedEvent
    old_name: str
    new_name: str


def rename_pairs(
    history: Sequence[LoggedEvent], chosen: Collection[str], live: Collection[str], renames: Mapping[str, str]
) -> list[RenamePair]:
    """The renames that the events with the `chosen` ids are a part of, and those in `renames`."""
    adds = [event for event in history if event.change_kind == "column_add" and event.column_name in live]
    chosen_adds = {add.column_name for add in adds if add.event_id in chosen}
    losses = [(event, event.lost_name) for event in history if event.is_open and event.lost_name]
    lost_names = [name for _, name in losses]
    asked = {
        named(old, lost_names, "unresolved drop or rename of"): named(new, live, "column")
        for old, new in renames.items()
    }

    pairs: list[RenamePair] = []
    for event, old in losses:
        new = asked.get(old) or (event.column_name if event.old_column_name else event.partner_name)
        is_hinted = old not in asked and not event.old_column_name
        is_wanted = old in asked or event.event_id in chosen or new in chosen_adds
        if new is None or new not in live or not is_wanted or (is_hinted and asked):
            continue
        pair = RenamePair(event, old, new)
        if is_hinted:
            _require_one_reading(pair, adds, [loss for loss, _ in losses])
        _require_rename(pair, adds)
        if any(other.new_name == new for other in pairs):
            raise InputError(f"Two columns cannot both have become {new}. Correct --rename.")
        pairs.append(pair)

    for _, old, new in pairs:
        if old in live and (old == new or all(other.new_name != old for other in pairs)):
            raise InputError(
                f"Another column is now called {old}, so that name cannot be remapped. If the names were "
                "swapped, name the source, to remap them together. Otherwise resolve it --as accepted."
            )
    return pairs


def named(written: str, names: Collection[str], what: str) -> str:
    """The name as written, or in another letter case where only one fits."""
    found = {written} if written in names else {name for name in names if name.lower() == written.lower()}
    if len(found) != 1:
        raise InputError(f"This source has no {what} '{written}'.{did_you_mean(written, list(names))}")
    return found.pop()


def _require_one_reading(pair: RenamePair, adds: list[LoggedEvent], losses: list[LoggedEvent]) -> None:
    event, old, new = pair
    alike = {
        add.column_name for add in adds if (add.revision, add.new_type) == (event.revision, event.old_type)
    }
    if alike - {new} or sum(loss.partner_name == new for loss in losses) > 1:
        raise InputError(
            f"There is more than one reading of what became of {old}. "
            f"Say which, as in --rename {quote(f'{old}={new}')}."
        )


def _require_rename(pair: RenamePair, adds: list[LoggedEvent]) -> None:
    event, old, new = pair
    if event.old_column_name and new != event.column_name:
        raise InputError(f"{old} was renamed to {event.column_name}, not to {new}. Leave out its --rename.")
    is_added = new == event.partner_name or any(add.column_name == new for add in adds)
    if event.change_kind == "column_drop" and not is_added:
        raise InputError(
            f"{new} is no added column, so {old} was not renamed to it. Name the column that took its place."
        )
