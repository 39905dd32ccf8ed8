"""The dbt commands that fill a missed window, given how each held model is built."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from seawall.dbt_project.manifest import Manifest, Node, parents_of
from seawall.record.builds import Build
from seawall.record.pauses import Window

Need = Literal["build", "batches", "full_refresh", "unknown", "refuses_refresh", "snapshot", "rewind"]

_UNITS = {
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
    "month": timedelta(days=28),
    "year": timedelta(days=365),
}
_UNIT = f"(?P<unit>{'|'.join(_UNITS)})"
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/|\{#.*?#\}", re.DOTALL)
_INCREMENTAL_PART = re.compile(r"is_incremental\s*\(.*?(?:\{%-?\s*endif|\Z)", re.DOTALL)
_CLOCK = re.compile(
    r"\b(?:current_date|current_timestamp|localtimestamp|run_started_at|sysdate|(?:now|today|getdate)\s*\()"
)
_LOOKBACKS = (
    re.compile(rf"-\s*(?:interval\s*'?|')(?P<count>\d{{1,4}})'?\s*{_UNIT}"),
    re.compile(rf"dateadd\s*\(\s*['\"]?{_UNIT}s?['\"]?\s*,\s*-\s*(?P<count>\d{{1,4}})\b"),
    re.compile(r"current_date(?:\(\))?\s*-\s*(?P<count>\d{1,4})\b(?P<unit>)"),
)


class HeldModel(NamedTuple):
    name: str
    need: Need
    reason: str


class Rewind(NamedTuple):
    """SQL that takes a snapshot back to before a doubtful build. It deletes history, so a person decides."""

    name: str
    to_inspect: str
    to_rewind: str


class Plan(NamedTuple):
    commands: list[list[str]]
    """dbt's arguments, to be run in this order."""
    models: list[HeldModel] | None
    """None without a manifest."""
    rewinds: Sequence[Rewind] = ()


def plan_backfill(
    source_id: str,
    nodes: list[Node] | None,
    window: Window,
    suspects: Sequence[Build] = (),
    unlinked: Sequence[Node] = (),
) -> Plan:
    everything = ["build", "--select", f"source:{_selectable(source_id)}+", *map(_selector, unlinked)]
    if nodes is None:
        return Plan([everything + _event_times(window.start, window.end)], None)

    # `--full-refresh` applies to a whole command, so models that need it and incremental models that do not
    # take turns: odd stages refresh.
    stages: dict[str, int] = {}
    has_gap: set[str] = set()
    staged: dict[int, list[Node]] = {}
    models, rewinds = [], []
    tainted = _tainted(nodes, window, suspects)
    for node in nodes:
        is_below_gap = not has_gap.isdisjoint(parents_of(node))
        repair = _repair(node) if node["unique_id"] in tainted else None
        need, reason = repair or _need(node, window, is_below_gap and window.has_resumed)
        if need == "rewind":
            rewinds.append(_rewind(node, window, suspects[0]))
        if is_below_gap or need == "full_refresh" or _outlasts_lookback(node, window):
            has_gap.add(node["unique_id"])
        stage = max((stages.get(parent, 0) for parent in parents_of(node)), default=0)
        if _is_incremental(node) and stage % 2 != (need == "full_refresh"):
            stage += 1
        stages[node["unique_id"]] = stage
        if node["config"].get("materialized") != "ephemeral":
            staged.setdefault(stage, []).append(node)
            models.append(HeldModel(node["name"], need, reason))

    commands = []
    for stage, members in sorted(staged.items()):
        command = ["build", "--select", *map(_selector, members)]
        if stage == 0:
            later = [f"{_selector(node)}+" for node in staged.get(1, []) if _is_incremental(node)]
            command = everything + (["--exclude", *later] if later else [])
        if stage % 2:
            command = [*command, "--full-refresh"]
        elif batched := list(filter(_is_microbatch, members)):
            command = command + _event_times(window.start - max(map(_batch_lookback, batched)), window.end)
        commands.append(command)
    return Plan(commands, models, rewinds)


def unlinked_models(manifest: Manifest, source_id: str, held: list[Node]) -> list[Node]:
    """Those that dbt's selector for the source's descendants would miss."""
    linked = {node["unique_id"] for node in manifest.models_below(source_id) or ()}
    return [node for node in held if node["unique_id"] not in linked]


def _tainted(nodes: list[Node], window: Window, suspects: Sequence[Build]) -> set[str]:
    """What the doubtful builds wrote, and what has since been built on a model that keeps their rows."""
    tainted = {node["unique_id"] for node in nodes if any(build.models is None for build in suspects)}
    tainted.update(unique_id for build in suspects for unique_id in build.models or ())
    passing_on: set[str] = set()
    for node in nodes if window.has_resumed else ():
        keeps_rows = _is_incremental(node) or node["resource_type"] == "snapshot"
        if passing_on.intersection(parents_of(node)) or (keeps_rows and node["unique_id"] in tainted):
            passing_on.add(node["unique_id"])
    return tainted | passing_on


def _repair(node: Node) -> tuple[Need, str] | None:
    """None for a model whose usual backfill overwrites the changed rows."""
    if node["resource_type"] == "snapshot":
        return "rewind", "it may hold versions made from changed rows, which building it does not remove"
    if _is_incremental(node) and not _is_microbatch(node):
        return _refresh(node, "it may hold changed rows, which building it does not replace")
    return None


def _rewind(node: Node, window: Window, first_suspect: Build) -> Rewind:
    config, relation = node["config"], node["relation_name"]
    names = config.get("snapshot_meta_column_names") or {}
    valid_from, valid_to = (names.get(name) or name for name in ("dbt_valid_from", "dbt_valid_to"))
    # A version is dated by the row's own time where the snapshot has one, and otherwise by the build's.
    since = f"'{window.start if config.get('updated_at') else first_suspect.started_at:%Y-%m-%d %H:%M:%S}'"
    doubtful = f"from {relation} where {valid_from} >= {since}"
    still_valid = config.get("dbt_valid_to_current") or "null"
    reopening = f"update {relation} set {valid_to} = {still_valid} where {valid_to} >= {since}"
    return Rewind(node["name"], f"select * {doubtful};", f"delete {doubtful}; {reopening};")


def _need(node: Node, window: Window, has_passed_a_gap: bool) -> tuple[Need, str]:
    if node["resource_type"] == "snapshot":
        return "snapshot", "states that came and went during the pause are lost"
    if _is_microbatch(node):
        return "batches", "microbatch: the window's batches and its lookback are built again"
    if not _is_incremental(node):
        return "build", "built whole by any run"

    code = _COMMENT.sub(" ", node.get("raw_code") or "").lower()
    filters = " ".join(_INCREMENTAL_PART.findall(code))
    if _CLOCK.search(filters) and not re.search(r"\bthis\b", filters):
        if _clock_lookback(filters) <= window.end - window.start:
            return _refresh(
                node, "its filter counts back from the clock, and may not reach the window's start"
            )
        return "build", "its filter reaches back further than the window"
    if not re.search(r"\bthis\b", code):
        return "unknown", "incremental, and its SQL does not show whether it catches up"
    if has_passed_a_gap:
        return _refresh(node, "it has moved on past rows that a model above it has yet to fill in")
    return "build", "it carries on from its own last row"


def _refresh(node: Node, reason: str) -> tuple[Need, str]:
    return "refuses_refresh" if node["config"].get("full_refresh") is False else "full_refresh", reason


def _clock_lookback(filters: str) -> timedelta:
    found = (match for pattern in _LOOKBACKS for match in pattern.finditer(filters))
    return min((int(m["count"]) * _UNITS[m["unit"] or "day"] for m in found), default=timedelta())


def _is_incremental(node: Node) -> bool:
    return bool(node["config"].get("materialized") == "incremental")


def _is_microbatch(node: Node) -> bool:
    return _is_incremental(node) and node["config"].get("incremental_strategy") == "microbatch"


def _batch_lookback(node: Node) -> timedelta:
    """Rows that were loaded in the window can belong to these earlier batches."""
    config = node["config"]
    longest = _UNITS | {"month": timedelta(days=31), "year": timedelta(days=366)}
    return int(config.get("lookback") or 0) * longest.get(config.get("batch_size"), _UNITS["day"])


def _outlasts_lookback(node: Node, window: Window) -> bool:
    return _is_microbatch(node) and window.end - window.start > _batch_lookback(node)


def _event_times(start: datetime, end: datetime) -> list[str]:
    """dbt takes whole seconds in UTC, and its end is exclusive."""
    first, after = (at.isoformat(timespec="seconds") for at in (start, end + timedelta(seconds=1)))
    return ["--event-time-start", first, "--event-time-end", after]


def _selector(node: Node) -> str:
    """A bare name would also select a folder or a package of that name."""
    return _selectable(".".join(node["fqn"]))


def _selectable(name: str) -> str:
    """dbt has no way to quote its operators, but a wildcard stands for any of them."""
    return re.sub(r"[\s,+@:*\[\]/\\]", "?", name)
