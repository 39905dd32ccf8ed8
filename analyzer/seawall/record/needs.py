"""What each model needs after a pause, given how it is built."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from hashlib import md5
from typing import Literal, NamedTuple

from seawall.dbt_project.manifest import Node, parents_of
from seawall.record.builds import Build, Window

Need = Literal["build", "batches", "full_refresh", "unknown", "refuses_refresh", "snapshot", "rewind"]

_BUILT_WHOLE = ("view", "table", "ephemeral", "materialized_view", "dynamic_table", "external")
UNITS = {
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
    "month": timedelta(days=28),
    "year": timedelta(days=365),
}
_UNIT = f"(?P<unit>{'|'.join(UNITS)})"
_COMMENT = re.compile(r"\{#.*?#\}|--[^\n]*|/\*.*?\*/", re.DOTALL)
_INCREMENTAL_PART = re.compile(r"is_incremental.*?(?:\{%-?\s*endif|$)", re.DOTALL)
_THIS = re.compile(r"\bthis\b")
_CLOCK = re.compile(
    r"\b(?:current_date|current_timestamp|localtimestamp|run_started_at|sysdate|(?:now|today|getdate)\s*\()"
)
_BEFORE_THE_CLOCK = re.compile(rf"<[^>]*{_CLOCK.pattern}")
_LOOKBACKS = (
    re.compile(rf"-\s*(?:interval\s*'?|')(?P<count>\d{{1,4}})'?\s*{_UNIT}"),
    re.compile(rf"dateadd\s*\(\s*['\"]?{_UNIT}s?['\"]?\s*,\s*-\s*(?P<count>\d{{1,4}})\b"),
    re.compile(r"current_date(?:\(\))?\s*-\s*(?P<count>\d{1,4})\b(?P<unit>)"),
)


class HeldModel(NamedTuple):
    node: Node
    need: Need
    reason: str
    window: Window
    """Its own, which is longer than the source's if it is built less often."""

    @property
    def needs_backfill(self) -> bool:
        """No backfill can bring back the states that a snapshot did not see."""
        return self.need not in ("build", "snapshot")


def judge_models(
    nodes: Sequence[Node],
    window: Window,
    suspects: Sequence[Build] = (),
    own_windows: Mapping[str, Window] | None = None,
    spared: Collection[str] = (),
    overridden: Collection[str] = (),
) -> list[HeldModel]:
    """Parents first. The pause did not hold the `spared`, and the `overridden` were built during it."""
    has_gap: set[str] = set()
    tainted = _tainted(nodes, window, suspects)
    models = []
    for node in nodes:
        key = node["unique_id"]
        own = (own_windows or {}).get(key, window)
        is_below_gap = not has_gap.isdisjoint(parents_of(node))
        need, reason = (key in tainted and _repair(node)) or _need(
            node, own, is_below_gap, window.has_resumed
        )
        if key in spared and key not in tainted and not is_below_gap:
            need, reason = "build", "the pause did not hold it"
        elif key in overridden and need in ("build", "snapshot"):
            need, reason = "unknown", "it was built during the pause, so it may hold changed rows"
        if is_below_gap or need in ("full_refresh", "refuses_refresh", "batches"):
            has_gap.add(key)
        models.append(HeldModel(node, need, reason, own))
    return models


def way_of_accumulating(node: Node) -> str | None:
    """None for a model that each build makes whole. As the macro of this name, which logs it at a pause."""
    config = node["config"]
    if config["materialized"] in _BUILT_WHOLE:
        return None
    if not is_incremental(node):
        return str(config["materialized"])
    if is_microbatch(node):
        return f"microbatch {config.get('batch_size')} {config.get('lookback')}"
    filters = "".join(_filters(node).split())
    return f"incremental {md5(filters.encode(), usedforsecurity=False).hexdigest()[:8]}"


def is_incremental(node: Node) -> bool:
    return bool(node["config"]["materialized"] == "incremental")


def is_microbatch(node: Node) -> bool:
    return is_incremental(node) and node["config"].get("incremental_strategy") == "microbatch"


def _tainted(nodes: Sequence[Node], window: Window, suspects: Sequence[Build]) -> set[str]:
    """What the doubtful builds wrote, and what has since been built on a model that keeps their rows."""
    tainted = {node["unique_id"] for node in nodes if any(build.models is None for build in suspects)}
    tainted.update(unique_id for build in suspects for unique_id in build.models or ())
    passing_on: set[str] = set()
    for node in nodes if window.has_resumed else ():
        keeps_them = node["unique_id"] in tainted and way_of_accumulating(node)
        if keeps_them or passing_on.intersection(parents_of(node)):
            passing_on.add(node["unique_id"])
    return tainted | passing_on


def _repair(node: Node) -> tuple[Need, str] | None:
    """None for a model that a doubtful build leaves no worse off."""
    if node["resource_type"] == "snapshot":
        return "rewind", "it may hold versions made from changed rows, which building it does not remove"
    if is_microbatch(node):
        return "batches", "microbatch, and its batches may hold changed rows"
    if is_incremental(node):
        return _refresh(node, "it may hold changed rows, which building it does not replace")
    return None


def _need(node: Node, window: Window, is_below_gap: bool, has_resumed: bool) -> tuple[Need, str]:
    if node["resource_type"] == "snapshot":
        return (
            "snapshot",
            "states that came and went during the pause are lost, and no backfill restores them",
        )
    if node["config"]["materialized"] in _BUILT_WHOLE:
        return "build", "built whole by any run"
    if not is_incremental(node):
        return "unknown", "its materialization is not one of dbt's, and may not catch up"
    if is_microbatch(node):
        if is_below_gap or _outlasts_lookback(node, window):
            return "batches", "microbatch: the window's batches and its lookback are built again"
        return "build", "microbatch, and its lookback covers the window"

    filters = _filters(node)
    if by_clock := _limits_by_clock(filters):
        if _clock_lookback(by_clock) <= window.end - window.start:
            return _refresh(
                node, "its filter counts back from the clock, and may not reach the window's start"
            )
    elif not _THIS.search(filters):
        return "unknown", "incremental, and its SQL does not show whether it catches up"
    if not _THIS.search(filters):
        return "build", "its filter reaches back further than the window"
    if is_below_gap and has_resumed:
        return _refresh(node, "it has moved on past rows that a model above it has yet to fill in")
    return "build", "it carries on from its own last row"


def _refresh(node: Node, reason: str) -> tuple[Need, str]:
    return "refuses_refresh" if node["config"].get("full_refresh") is False else "full_refresh", reason


def _filters(node: Node) -> str:
    """The code that only an incremental build runs."""
    return " ".join(_INCREMENTAL_PART.findall(_COMMENT.sub(" ", node.get("raw_code") or "").lower()))


def _limits_by_clock(filters: str) -> str:
    """The conditions that leave out old rows by the clock, which they do beside one on `this` too."""
    if not _THIS.search(filters):
        return filters if _CLOCK.search(filters) else ""
    return " ".join(
        condition
        for condition in re.split(r"\band\b", filters)
        if _CLOCK.search(condition) and not (_THIS.search(condition) or _BEFORE_THE_CLOCK.search(condition))
    )


def _clock_lookback(filters: str) -> timedelta:
    found = (match for pattern in _LOOKBACKS for match in pattern.finditer(filters))
    return min((int(m["count"]) * UNITS[m["unit"] or "day"] for m in found), default=timedelta())


def _outlasts_lookback(node: Node, window: Window) -> bool:
    """An ordinary build takes the batch that it falls in, and `lookback` more."""
    first, last = (_batch_number(at, node["config"].get("batch_size")) for at in (window.start, window.end))
    return last - first > int(node["config"].get("lookback") or 0)


def _batch_number(at: datetime, size: str) -> int:
    day = at.toordinal()
    return {"day": day, "month": 12 * at.year + at.month, "year": at.year}.get(size, 24 * day + at.hour)
