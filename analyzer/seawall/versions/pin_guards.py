"""Keeping a contract command from pulling a version away from under the consumers that pin it."""

from collections.abc import Iterable, Sequence

from seawall.consumers.pins import Pin, contract_pins, declared_pins
from seawall.contracts.binding import BoundSource
from seawall.contracts.changes.differences import differences
from seawall.contracts.changes.fields import FieldComparison
from seawall.contracts.changes.kinds import Difference
from seawall.contracts.definitions import Definition
from seawall.contracts.versions import version_numbers
from seawall.contracts.workspace import Workspace
from seawall.core.errors import InputError
from seawall.core.phrases import listed
from seawall.terminal.output import tell


def guard_retirement(workspace: Workspace, source: BoundSource, old: Definition, *, force: bool) -> list[str]:
    """Returns what to say of the pins that were overruled."""
    if not source.is_in_force(old):
        return []
    pins, doubts = _pins_of(workspace, source)
    pins = [pin for pin in pins if pin.major == old.major]
    name = f"{source.source_id} {old.contract_version}"
    if (pins or doubts) and not force:
        cause = f"is still pinned by {_teams(pins)}" if pins else "may still be pinned"
        _refuse(f"{name} {cause}", [*(f"{pin.team}: {pin.where}" for pin in pins), *doubts], "retire it")
    return [f"It is still pinned by {_teams(pins)}. A model that pins it now fails."] if pins else []


def guard_bump(
    workspace: Workspace,
    source: BoundSource,
    old: Definition,
    new: Definition,
    restored: str | None,
    *,
    keeps_old: bool,
    force: bool,
) -> list[str]:
    """Refuses only a rollback: any other bump adopts what the table already is. Returns what to say."""
    ends_major = old.is_live and new.major != old.major and not keeps_old
    if not restored and not ends_major:
        return []
    pins, doubts = _pins_of(workspace, source)
    for doubt in doubts:
        tell(f"Warning: {doubt}")
    broken = _broken_by_rollback(source, old, new, restored, pins, keeps_old) if restored else []
    teams = _teams([pin for pin, _ in broken])
    if broken and not force:
        reasons = [f"{pin.team} pins {pin.version} ({pin.where}): {cause}" for pin, cause in broken]
        _refuse(f"Restoring {restored} of {source.source_id} would break {teams}", reasons, "restore it")
    lines = [f"This breaks {teams}."] if broken else []
    if stranded := [pin for pin in pins if ends_major and pin.major == old.major]:
        lines.append(
            f"No {old.major}.x is live after this, and it is pinned by {_teams(stranded)}. "
            f"Move those pins to {new.major}, or bump with --keep-old instead."
        )
    return lines


def _pins_of(workspace: Workspace, source: BoundSource) -> tuple[list[Pin], list[str]]:
    found, wanted = declared_pins(workspace.project), source.source_id.lower()
    pins = contract_pins(source.source_id, source.definitions)
    pins += [pin for pin in found.pins if pin.source_id.lower() == wanted]
    return pins, [text for source_id, text in found.doubts if (source_id or wanted).lower() == wanted]


def _teams(pins: Sequence[Pin]) -> str:
    return listed(sorted({pin.team for pin in pins}), 20)


def _refuse(cause: str, details: Sequence[str], action: str) -> None:
    fix = f"Move or remove these pins, or pass --force to {action} anyway. Nothing was changed."
    raise InputError("\n".join([f"{cause}:", *(f"  {line}" for line in dict.fromkeys(details)), fix]))


def breaks_for(old: Definition, new: Definition, columns: Sequence[str] = ()) -> list[Difference]:
    """The breaking changes that reach a reader of these columns of `old`, or of all where none is named."""
    breaking = [found for found in differences(old, new) if found.change_class == "breaking"]
    if not columns:
        return breaking
    fields = FieldComparison(old, new)
    fields.differences()
    read = {name for column in columns for name in (column.lower(), fields.new_path(column))}
    paths = {path.lower() for contract in (old, new) for path, _ in contract.field_paths()}

    def is_read(path: str) -> bool:
        # A key or a guarantee belongs to no one column, so it concerns every reader.
        return path.partition(".")[0] not in paths or any(
            f"{path}.".startswith(f"{name}.") or name.startswith(f"{path}.") for name in read
        )

    return [found for found in breaking if is_read(found.path.lower())]


def _broken_by_rollback(
    source: BoundSource, old: Definition, new: Definition, restored: str, pins: Iterable[Pin], keeps_old: bool
) -> list[tuple[Pin, str]]:
    """Each pin that works under `old` and would not under `new`, which restores a version, with the cause."""
    live = {contract.major: contract for contract in source.live_contracts}
    ends_major = new.major != old.major and not keeps_old
    broken = []
    for pin in pins:
        if (promised := live.get(pin.major)) is None:
            continue
        known = {(found.code, found.path) for found in breaks_for(promised, old, pin.columns)}
        causes = [d.text for d in breaks_for(promised, new, pin.columns) if (d.code, d.path) not in known]
        if "." in pin.version and version_numbers(pin.version) == version_numbers(restored):
            causes = []
        if not causes and ends_major and pin.pinned_in == "model" and pin.major == old.major:
            causes = [f"no {pin.major}.x would be live, so the model would fail"]
        if causes:
            broken.append((pin, "; ".join(causes)))
    return broken
