"""Impact as a tree for people, and as a Mermaid graph."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from seawall.core.phrases import counted, grouped, listed, printable
from seawall.lineage.impact import Affected
from seawall.lineage.summary import summarise
from seawall.terminal.document import Block, Heading, Line, Tone

_DEEPEST_LEVEL = 16
_NAMES_SHOWN = 6
_TONES: dict[str, Tone] = {"certain": "bold", "possible": "yellow", "blocked": ""}


class Origin(NamedTuple):
    unique_id: str
    source: str
    column: str
    """`*` where it may be any."""
    role: str
    """`value`, or `rows` for a column that only decides which rows there are."""
    impact: str
    contract_versions: list[str]
    owner: str | None


def describe_impact(title: str, start: str, affected: Sequence[Affected]) -> Iterator[Block]:
    """Each node stands once, under the parent through which the change reaches it."""
    yield Heading(f"Impact of {title}: {summarise(affected)}")
    shown = {row.unique_id for row in affected}
    children = grouped(affected, lambda row: row.via if row.via in shown else start)

    def below(key: str, level: int) -> list[tuple[Affected, int]]:
        rows = (row for row in children.get(key, []) if row.kind != "test")
        return [(row, level) for row in sorted(rows, key=lambda r: (r.impact == "blocked", r.name))[::-1]]

    yield from _tests(children.get(start, []), 1)
    waiting = below(start, 1)
    while waiting:
        row, level = waiting.pop()
        yield Line(_details(row), level, row.name, _TONES[row.impact])
        yield from _tests(children.get(row.unique_id, []), level + 1)
        waiting += below(row.unique_id, min(level + 1, _DEEPEST_LEVEL))
    if any(row.impact == "blocked" for row in affected):
        yield Line("A blocked node does not use the column, but a drop or a rename breaks a model above it.")


def _tests(rows: Sequence[Affected], level: int) -> Iterator[Block]:
    if names := sorted(row.name for row in rows if row.kind == "test"):
        yield Line(f"{counted(len(names), 'test')}: {listed(names, 2)}", level)


def _details(row: Affected) -> str:
    facts = [row.kind.replace("_", " "), None if row.impact == "certain" else row.impact]
    effects = [
        listed(row.columns, _NAMES_SHOWN) if row.columns else None,
        "all rows" if row.all_rows else None,
    ]
    what = row.note or "; ".join(filter(None, effects)) or ("names it, unused" if row.names_column else None)
    owner = row.owner and f"[{row.owner}]"
    return " ".join(filter(None, (f"({', '.join(filter(None, facts))})", what, owner)))


def describe_origins(title: str, origins: Sequence[Origin]) -> Iterator[Block]:
    by_source = grouped(origins, lambda origin: origin.source)
    yield Heading(f"{title} comes from {counted(len(by_source), 'table')}")
    for source, columns in by_source.items():
        versions, owner = columns[0].contract_versions, columns[0].owner
        contract = f"contract {' and '.join(versions)}" if versions else "no contract"
        yield Line(f"({contract})" + (f" [{owner}]" if owner else ""), 1, source, "bold")
        for role, rows in grouped(columns, lambda origin: origin.role).items():
            yield Line(f"{role}: {', '.join(map(_origin_column, rows))}", 2)


def _origin_column(origin: Origin) -> str:
    name = "any column" if origin.column == "*" else origin.column
    return name + (" (possibly)" if origin.impact == "possible" else "")


def impact_graph(
    title: str, start: str, affected: Sequence[Affected], parents: Mapping[str, list[str]]
) -> str:
    labels = {start: title} | {row.unique_id: f"{row.name} {_details(row)}" for row in affected}
    edges = [
        (parent, row.unique_id, row.impact == "certain")
        for row in affected
        for parent in dict.fromkeys([row.via, *parents[row.unique_id]])
        if parent in labels
    ]
    return _mermaid(labels, edges)


def origins_graph(title: str, origins: Sequence[Origin]) -> str:
    labels, edges = {"": title}, []
    for origin in origins:
        key = f"{origin.source}.{origin.column}"
        labels[key] = f"{key} ({', '.join([origin.role, *origin.contract_versions])})"
        edges.append((key, "", origin.impact == "certain"))
    return _mermaid(labels, edges)


def _mermaid(labels: Mapping[str, str], edges: Sequence[tuple[str, str, bool]]) -> str:
    ids = {key: f"n{number}" for number, key in enumerate(labels)}
    lines = ["flowchart LR"]
    for key, label in labels.items():
        text = re.sub(r"[\"#<>&`%$\\]", lambda found: f"#{ord(found[0])};", printable(label))
        lines.append(f'  {ids[key]}["{text}"]')
    lines += (
        f"  {ids[parent]} {'-->' if is_sure else '-.->'} {ids[child]}" for parent, child, is_sure in edges
    )
    return "\n".join(lines) + "\n"
