"""`seawall status --compare`: where live schemas and contract versions differ between two targets."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from seawall.contracts.binding import BoundSource
from seawall.contracts.source_tables import PropertyContext, SourceTable
from seawall.contracts.versions import version_numbers
from seawall.contracts.workspace import open_workspace
from seawall.core.errors import CouldNotCheck, InputError
from seawall.core.phrases import counted, grouped, listed, shortened
from seawall.core.tables import (
    Column,
    LiveTable,
    MissingTable,
    TableAddress,
    TableState,
    UnreadableTable,
    resolve_names,
    with_nested_fields,
)
from seawall.core.types import keeps_every_value, parse_type
from seawall.dbt_project.project import DbtProject
from seawall.dbt_project.target import NoRecord, Target
from seawall.record.registry import read_addresses
from seawall.terminal.document import Block, Command, Heading, Line, Table, print_result
from seawall.terminal.options import Format, ProjectFlags
from seawall.warehouse.base import Warehouse, connect
from seawall.warehouse.catalog import read_tables
from seawall.warehouse.record import find_record

Kind = Literal["missing_table", "missing_column", "type", "nullability", "contract_version", "not_compared"]


@dataclass(frozen=True)
class Environment:
    name: str
    dialect: str
    tables: dict[str, TableState]
    """By source id."""
    versions: dict[str, list[str]] = field(default_factory=dict)
    """The live contract versions of each source in the record."""
    no_record: str | None = None
    """Why there are no versions."""


class Mismatch(NamedTuple):
    source_id: str | None
    kind: Kind
    column_name: str | None = None
    in_target: str | None = None
    in_other: str | None = None
    detail: str | None = None
    """For `not_compared`: what was not, and why."""


def compare_environments(ours: Environment, theirs: Environment) -> list[Mismatch]:
    found = [
        Mismatch(None, "not_compared", detail=f"contract versions: {side.no_record}")
        for side in (ours, theirs)
        if side.no_record
    ]
    has_records = not found
    for source_id in sorted({*ours.tables, *theirs.tables}):
        found += _table_differences(source_id, ours, theirs)
        here, there = (", ".join(side.versions.get(source_id, [])) or "none" for side in (ours, theirs))
        if has_records and here != there:
            found.append(Mismatch(source_id, "contract_version", None, here, there))
    return found


def _table_differences(source_id: str, ours: Environment, theirs: Environment) -> Iterator[Mismatch]:
    unknown = UnreadableTable("the source is not watched there")
    here, there = (side.tables.get(source_id, unknown) for side in (ours, theirs))
    if isinstance(here, LiveTable) and isinstance(there, LiveTable):
        yield from _column_differences(source_id, here, there, (ours.dialect, theirs.dialect))
    elif isinstance(here, MissingTable) and isinstance(there, MissingTable):
        yield Mismatch(source_id, "not_compared", detail="schema: neither target has the table")
    elif isinstance(here, UnreadableTable) or isinstance(there, UnreadableTable):
        for side, state in ((ours, here), (theirs, there)):
            if isinstance(state, UnreadableTable):
                yield Mismatch(source_id, "not_compared", detail=f"schema in {side.name}: {state.reason}")
    else:
        shown = ["present" if isinstance(state, LiveTable) else "missing" for state in (here, there)]
        yield Mismatch(source_id, "missing_table", None, *shown)


def _column_differences(
    source_id: str, ours: LiveTable, theirs: LiveTable, dialects: tuple[str, str]
) -> Iterator[Mismatch]:
    here = {column.name: column for column in with_nested_fields(ours.columns, dialects[0])}
    there = {column.name: column for column in with_nested_fields(theirs.columns, dialects[1])}
    # Warehouses fold case differently. An exact match goes first, so that no column is paired twice.
    pairs = {name: name for name in here if name in there}
    pairs |= resolve_names([name for name in here if name not in pairs], there.keys() - pairs.keys())
    paired = set(pairs.values())
    for name, column in here.items():
        if name not in pairs:
            if column.parent is None or _shows_fields(there.get(pairs.get(column.parent, "")), dialects[1]):
                yield Mismatch(source_id, "missing_column", name, column.data_type, "missing")
            continue
        other = there[pairs[name]]
        if not _is_same_type(column, other, dialects):
            yield Mismatch(source_id, "type", name, column.data_type, other.data_type)
        if column.is_nullable != other.is_nullable:
            words = ["nullable" if each.is_nullable else "not null" for each in (column, other)]
            yield Mismatch(source_id, "nullability", name, *words)
    parents = {other: here[name] for name, other in pairs.items()}
    for name, other in there.items():
        is_comparable = other.parent is None or _shows_fields(parents.get(other.parent), dialects[0])
        if name not in paired and is_comparable:
            yield Mismatch(source_id, "missing_column", name, "missing", other.data_type)


def _shows_fields(column: Column | None, dialect: str) -> bool:
    return column is not None and bool(parse_type(column.data_type or "", dialect).fields)


def _is_same_type(ours: Column, theirs: Column, dialects: tuple[str, str]) -> bool:
    here = parse_type(ours.data_type or "", dialects[0])
    there = parse_type(theirs.data_type or "", dialects[1])
    if here.fields and there.fields:
        # Their fields are compared one by one.
        return (here.type_name, here.array_shape) == (there.type_name, there.array_shape)
    if here.has_fields or there.has_fields:
        return ours.data_type == theirs.data_type
    return keeps_every_value(here, there) and keeps_every_value(there, here)


def _read_environment(target: Target, project: DbtProject, sources: Collection[BoundSource]) -> Environment:
    """The connection is closed on return, so the next target may be in the same database file."""
    with connect(target) as warehouse:
        addresses: dict[str, TableAddress] = {}
        versions: dict[str, list[str]] = {}
        no_record = None
        try:
            addresses, versions = _read_record(warehouse)
        except CouldNotCheck as error:
            # A target with no record is what a comparison expects, and needs no advice.
            no_record = (error.fact if isinstance(error, NoRecord) else str(error)).rstrip(".")

        tables: dict[str, TableState] = {}
        context = PropertyContext(project, warehouse)
        for source in sources:
            table = SourceTable(source, context)
            # A record is of the code that was deployed there, which need not be this checkout's.
            if source.source_id in addresses or not table.is_enabled:
                continue
            try:
                address = table.address()
            except CouldNotCheck:
                address = None
            # The manifest may be another target's, and a table must not be compared with itself by mistake.
            if address is None or table.is_from_manifest:
                tables[source.source_id] = UnreadableTable("only a dbt run there can tell which table it is")
            else:
                addresses[source.source_id] = address
        states = read_tables(warehouse, addresses.values())
        tables |= {source_id: states[address] for source_id, address in addresses.items()}
        return Environment(target.name, warehouse.dialect, tables, versions, no_record)


def _read_record(warehouse: Warehouse) -> tuple[dict[str, TableAddress], dict[str, list[str]]]:
    record = find_record(warehouse)
    if record.target_name != warehouse.target.name:
        raise CouldNotCheck(
            f"Target '{warehouse.target.name}' has no record of its own: "
            f"'{record.target_name}' last wrote the one in its schema."
        )
    live = record.query(f"select source_id, contract_version from {record.view('contracts')} where is_live")
    versions: dict[str, list[str]] = {}
    for source_id, version in sorted(live, key=lambda row: version_numbers(row[1])):
        versions.setdefault(source_id, []).append(version)
    return read_addresses(record), versions


def print_comparison(flags: ProjectFlags, other: str, output: Format, limit: int | None) -> None:
    # `--compare prod` alone compares it with dbt's default target, and not with itself.
    flags = flags.as_typed() if flags.target == other else flags
    targets = [flags.load_target(), replace(flags, target=other).load_target()]
    if targets[0].name == targets[1].name:
        raise InputError(
            f"--compare is '{other}', which is the current target. Name another, or change --target."
        )
    workspace = open_workspace(flags.project_dir, None, needs_dbt=True).checked()
    assert workspace.project is not None
    ours, theirs = (
        _read_environment(each, workspace.project, workspace.sources.values()) for each in targets
    )
    found = compare_environments(ours, theirs)
    differences = [row for row in found if row.kind != "not_compared"]
    unseen = [row for row in found if row.kind == "not_compared"]
    totals = _totals(len({*ours.tables, *theirs.tables}), differences, unseen)

    def report() -> Iterator[Block]:
        yield Line(f"{ours.name} and {theirs.name}: {totals}.", tone="bold")
        if differences:
            yield Heading("Differences")
            header = ("Source", "What", "Column", f"In {ours.name}", f"In {theirs.name}")
            yield Table(header, [_row(row) for row in differences[:limit]], wrapping=header[3:])
        if left_out := len(differences) - len(differences[:limit]):
            everything = flags.command("status", "--compare", other, "--limit", "0")
            yield Command(f"And {left_out:,} more", everything)
        if unseen:
            yield Heading("Not compared")
        for detail, group in grouped(unseen, lambda row: row.detail or "").items():
            names = listed([row.source_id or "Every source" for row in group])
            yield Line(f"{names}, {shortened(detail, 300)}", 1)

    print_result(output, report(), Mismatch._fields, differences[:limit] + unseen)


def _totals(source_count: int, differences: list[Mismatch], unseen: list[Mismatch]) -> str:
    differing = {row.source_id for row in differences}
    unknown = {row.source_id for row in unseen if row.source_id} - differing
    same = "the same" if all(row.source_id for row in unseen) else "with the same schema"
    counts = {
        "different": len(differing),
        same: source_count - len(differing) - len(unknown),
        "not compared": len(unknown),
    }
    parts = (f"{count:,} {state}" for state, count in counts.items() if count)
    return ", ".join([counted(source_count, "source"), *parts])


def _row(row: Mismatch) -> list[str]:
    values = (shortened(value or "", 80) for value in (row.in_target, row.in_other))
    return [row.source_id or "", row.kind.replace("_", " "), row.column_name or "-", *values]
