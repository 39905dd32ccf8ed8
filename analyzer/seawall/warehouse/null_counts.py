"""Counting nulls in the data, for the columns whose catalog entry leaves the question open."""

from collections.abc import Iterable
from typing import NamedTuple

from seawall.warehouse.base import QueryFailed, Warehouse

# These keep a statement well under 1 MB, and an expression under any warehouse's limit on depth.
_TABLES_PER_STATEMENT = 50
_COLUMNS_PER_SCAN = 50


class Probe(NamedTuple):
    relation: str
    expression: str


def count_nulls(warehouse: Warehouse, probes: Iterable[Probe]) -> dict[Probe, int | QueryFailed]:
    by_relation: dict[str, list[Probe]] = {}
    for probe in dict.fromkeys(probes):
        by_relation.setdefault(probe.relation, []).append(probe)
    scans = [
        group[start : start + _COLUMNS_PER_SCAN]
        for group in by_relation.values()
        for start in range(0, len(group), _COLUMNS_PER_SCAN)
    ]
    counts: dict[Probe, int | QueryFailed] = {probe: 0 for scan in scans for probe in scan}
    for start in range(0, len(scans), _TABLES_PER_STATEMENT):
        if suspects := _worth_counting(warehouse, scans[start : start + _TABLES_PER_STATEMENT]):
            counts.update(_count(warehouse, suspects))
    return counts


def _worth_counting(warehouse: Warehouse, scans: list[list[Probe]]) -> list[list[Probe]]:
    """Most tables have no such nulls, which column statistics or an index can show without a scan."""
    selects = (f"(select {number} {_rows_with_nulls(scan)} limit 1)" for number, scan in enumerate(scans))
    try:
        return [scans[number] for (number,) in warehouse.query(" union all ".join(selects))]
    except QueryFailed:
        return scans


def _count(warehouse: Warehouse, scans: list[list[Probe]]) -> dict[Probe, int | QueryFailed]:
    """A statement that fails is split up, until only the table or column at fault goes uncounted."""
    try:
        rows = warehouse.query(" union all ".join(_scan_sql(warehouse, *each) for each in enumerate(scans)))
    except QueryFailed as failure:
        smaller = scans if len(scans) > 1 else [[probe] for probe in scans[0]]
        if len(smaller) == 1:
            return {scans[0][0]: failure}
        return {probe: count for scan in smaller for probe, count in _count(warehouse, [scan]).items()}
    return {
        probe: int(count)
        for number, listed in rows
        for probe, count in zip(scans[number], listed.split(","), strict=True)
    }


def _scan_sql(warehouse: Warehouse, number: int, probes: list[Probe]) -> str:
    counts = " || ',' || ".join(warehouse.syntax.as_text(f"count(*) - count({p.expression})") for p in probes)
    return f"select {number}, {counts} {_rows_with_nulls(probes)}"


def _rows_with_nulls(probes: list[Probe]) -> str:
    return f"from {probes[0].relation} where " + " or ".join(
        f"{probe.expression} is null" for probe in probes
    )
