"""What a change of contract does to the consumers of the version before it."""

from collections.abc import Iterable, Sequence

from seawall.contracts.binding import BoundSource
from seawall.contracts.changes.differences import Difference, differences
from seawall.contracts.changes.fields import FieldComparison
from seawall.contracts.pins.declared import Pin
from seawall.core.definitions import Definition
from seawall.core.versions import major, version_numbers


def major_of(contract: Definition) -> int:
    return major(contract.contract_version or "")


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


def broken_by_rollback(
    source: BoundSource, old: Definition, new: Definition, restored: str, pins: Iterable[Pin], keeps_old: bool
) -> list[tuple[Pin, str]]:
    """Each pin that works under `old` and would not under `new`, which restores a version, with the cause."""
    live = {major_of(contract): contract for contract in source.live_contracts}
    ends_major = major_of(new) != major_of(old) and not keeps_old
    broken = []
    for pin in pins:
        if (promised := live.get(pin.major)) is None:
            continue
        known = {(found.code, found.path) for found in breaks_for(promised, old, pin.columns)}
        causes = [d.text for d in breaks_for(promised, new, pin.columns) if (d.code, d.path) not in known]
        if "." in pin.version and version_numbers(pin.version) == version_numbers(restored):
            causes = []
        if not causes and ends_major and pin.pinned_in == "model" and pin.major == major_of(old):
            causes = [f"no {pin.major}.x would be live, so the model would fail"]
        if causes:
            broken.append((pin, "; ".join(causes)))
    return broken
