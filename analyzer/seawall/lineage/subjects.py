"""What a name on the command line, or an event, stands for in the manifest."""

from collections.abc import Iterable
from typing import NamedTuple

from seawall.core.errors import InputError
from seawall.core.events import Event
from seawall.lineage.graph import Lineage
from seawall.lineage.impact import display_name

_KINDS = ("source", "model", "snapshot", "seed", "metric")


class Subject(NamedTuple):
    unique_id: str
    columns: list[str] | None
    """None for the whole table."""


def subject_names(lineage: Lineage) -> dict[str, str]:
    """By unique id."""
    names = {
        key: display_name(node) for key, node in lineage.nodes.items() if node["resource_type"] in _KINDS
    }
    return names | {key: source_id for source_id, key in lineage.artifacts.sources.items()}


def find_subject(lineage: Lineage, text: str, *, prefers_metric: bool = False) -> Subject | None:
    """The longest name that starts the text wins, and the rest is a column."""
    names, parts = subject_names(lineage), text.strip().lower().split(".")
    for length in range(len(parts), 0, -1):
        name, column = ".".join(parts[:length]), ".".join(parts[length:]).strip('"`')
        matches = [key for key, known in names.items() if name in (known.lower(), key.lower())]
        for key in () if matches else names:
            node = lineage.nodes[key]
            if node["name"].lower() == name and str(node.get("version")) == str(node.get("latest_version")):
                matches.append(key)
        if column or not prefers_metric:
            matches = [key for key in matches if not key.startswith("metric.")] or matches * (not column)
        if len(matches) > 1:
            raise InputError(f"'{name}' could be {' or '.join(matches)}. Give one of these.")
        if matches:
            return Subject(matches[0], [column] if column else None)
    return None


def subject_of_event(lineage: Lineage, event: Event, remaps: Iterable[tuple[str, str]] = ()) -> Subject:
    """Bad values can hold back the whole table, so a gate's failure is about all of it.

    `remaps` are the source's old and new names: models that read through seawall.source() use the old.
    """
    names = list(filter(None, (event.old_column_name, event.column_name)))
    former = [old for old, new in remaps if new.lower() in map(str.lower, names)]
    columns = list(dict.fromkeys(names + former))
    return Subject(lineage.source_key(event.source_id), None if event.gate_name else columns or None)
