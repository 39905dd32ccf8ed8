"""Each kind of difference between two versions of a contract, with its class."""

from typing import Any, Literal, NamedTuple

from seawall.core.errors import Place
from seawall.core.rules import ChangeClass, class_of

CLASS_ORDER = ("breaking", "non_breaking", "additive", None)
"""Gravest first. None is a change to metadata."""
Direction = Literal["backward", "forward"]
"""Backward: the new contract accepts all of the old one's data. Forward: the old accepts the new one's."""

NEITHER: tuple[Direction, ...] = ()
BACKWARD: tuple[Direction, ...] = ("backward",)
FORWARD: tuple[Direction, ...] = ("forward",)
BOTH: tuple[Direction, ...] = ("backward", "forward")

KINDS: dict[str, tuple[ChangeClass | None, tuple[Direction, ...]]] = {
    "field-added": (class_of("column_add"), NEITHER),
    "field-removed": (class_of("column_drop"), NEITHER),
    "field-renamed": (class_of("certain_rename"), BOTH),
    "fields-reordered": (class_of("column_reorder"), NEITHER),
    "fields-closed": ("non_breaking", BACKWARD),
    "fields-opened": ("non_breaking", FORWARD),
    "type-widened": (class_of("type_widen"), FORWARD),
    "type-restated": ("non_breaking", NEITHER),
    "type-narrowed": (class_of("type_break"), BACKWARD),
    "type-mixed": (class_of("type_break"), FORWARD),
    "type-changed": (class_of("type_break"), BOTH),
    "not-null-added": (class_of("not_null_added"), BACKWARD),
    "not-null-dropped": (class_of("not_null_dropped"), FORWARD),
    "unique-added": ("non_breaking", BACKWARD),
    "unique-dropped": ("breaking", FORWARD),
    "key-added": ("non_breaking", BACKWARD),
    "key-dropped": ("breaking", FORWARD),
    "key-changed": ("breaking", BOTH),
    "values-added": ("non_breaking", FORWARD),
    "values-removed": ("breaking", BACKWARD),
    "constraint-loosened": ("non_breaking", FORWARD),
    "constraint-tightened": ("breaking", BACKWARD),
    "constraint-changed": ("breaking", BOTH),
    "guarantee-added": ("additive", NEITHER),
    "guarantee-tightened": ("non_breaking", NEITHER),
    "guarantee-changed": ("non_breaking", NEITHER),
    "guarantee-loosened": ("breaking", NEITHER),
    "gate-added": ("additive", NEITHER),
    "gate-changed": ("non_breaking", NEITHER),
    "gate-loosened": ("breaking", NEITHER),
    "contract-added": ("additive", NEITHER),
    "contract-removed": (class_of("table_drop"), NEITHER),
    "contract-cleared": (None, NEITHER),
    "documentation": (None, NEITHER),
    "administration": (None, NEITHER),
}
"""Each code's class, from the seed if dbt sees that change too, and the directions that it mostly breaks."""


class Difference(NamedTuple):
    path: str
    """A field's path, or a key such as `guarantees.freshness`."""
    code: str
    change_class: ChangeClass | None
    """None for metadata."""
    text: str
    """A whole clause, which names the path."""
    place: Place
    breaks: tuple[Direction, ...] = ()


def difference(
    code: str, path: str, text: str, place: Place, breaks: tuple[Direction, ...] | None = None
) -> Difference:
    change_class, usually_breaks = KINDS[code]
    return Difference(path, code, change_class, text, place, usually_breaks if breaks is None else breaks)


def transition(name: str, old: Any, new: Any) -> str:
    if old is None:
        return f"{name} set to {shown(new)}"
    return f"{name} removed (was {shown(old)})" if new is None else f"{name} {shown(old)} -> {shown(new)}"


def shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        rest = f" and {len(value) - 8:,} more" if len(value) > 8 else ""
        return ", ".join(map(shown, value[:8])) + rest
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {shown(item)}" for name, item in value.items()) + "}"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
