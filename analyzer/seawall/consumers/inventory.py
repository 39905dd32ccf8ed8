"""Counts who reads each table, in one pass over a log. No query's text outlives its row."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from seawall.consumers.readers import Directory, Reader, application_of
from seawall.consumers.reads import ALL_COLUMNS, TableRead, tables_read
from seawall.consumers.shapes import dbt_origin, is_seawalls, shape_of
from seawall.contracts.definitions import Consumer
from seawall.core.tables import TableAddress
from seawall.warehouse.base import LoggedQuery

_SHAPES_KEPT = 50_000
_APPLICATIONS_PER_USER = 50
_NAMES_KEPT = 2000
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class WatchedTable:
    source_id: str
    address: TableAddress
    """A part that is empty matches any name."""
    columns: Sequence[str] = ()
    consumers: Sequence[Consumer] = ()
    owner: str | None = None


class Usage(NamedTuple):
    source_id: str
    reader: str | None
    status: Literal["registered", "unlisted", "this_project", "never_seen"]
    consumer: str | None
    contact: str | None
    queries: int
    columns: list[str]
    first_seen: datetime | None
    last_seen: datetime | None
    roles: list[str]
    dbt_nodes: list[str]
    unqualified_queries: int
    """Of `queries`, those that gave no schema, in a log that has none either: they may mean a namesake."""
    source_owner: str | None


@dataclass
class Totals:
    queries: int = 0
    reads: int = 0
    own: int = 0
    unparsed: int = 0
    """Of those that mention a watched table. No other query is parsed."""
    too_old: int = 0
    undated: int = 0
    parsed_shapes: int = 0


@dataclass
class _Tally:
    name: str
    queries: int = 0
    unqualified: int = 0
    columns: set[str] = field(default_factory=set)
    roles: set[str] = field(default_factory=set)
    nodes: set[str] = field(default_factory=set)
    first: datetime | None = None
    last: datetime | None = None


_Parsed = Sequence[TableRead] | Literal["own", "unparsed"]


class Inventory:
    def __init__(
        self,
        tables: Sequence[WatchedTable],
        dialect: str,
        since: datetime | None = None,
        own_projects: Collection[str] = (),
    ) -> None:
        self.totals = Totals()
        self.tables, self._dialect, self._since = tables, dialect, since
        self._own_applications = {f"dbt:{name}".casefold() for name in own_projects}
        self._by_name: dict[str, list[WatchedTable]] = {}
        for table in tables:
            self._by_name.setdefault(table.address.name.lower(), []).append(table)
        self._words = {max(_WORD.findall(name), key=len, default="from") for name in self._by_name}
        self._directories = {table.source_id: Directory(table.consumers) for table in tables}
        self._columns = {table.source_id: {name.lower(): name for name in table.columns} for table in tables}
        self._shapes: dict[bytes, _Parsed] = {}
        self._tallies: dict[tuple[str, Reader, str | None], _Tally] = {}
        self._applications: Counter[tuple[str, str]] = Counter()

    def add(self, queries: Iterable[LoggedQuery]) -> None:
        totals = self.totals
        for query in queries:
            totals.queries += query.runs
            if self._since and query.last_at and query.last_at < self._since:
                totals.too_old += query.runs
            elif parsed := self._parse(query):
                origin = dbt_origin(query.text)
                if parsed == "own" or "seawall" in (query.application, origin and origin.project):
                    totals.own += query.runs
                elif isinstance(parsed, str):
                    totals.unparsed += query.runs
                else:
                    application = f"dbt:{origin.project}".rstrip(":") if origin else None
                    self._count(query, parsed, application, origin.node if origin else "")

    def _parse(self, query: LoggedQuery) -> _Parsed:
        dialect = query.dialect or self._dialect
        shape = shape_of(query.text, dialect)
        key = hashlib.blake2b(shape.encode(errors="replace"), digest_size=16).digest()
        parsed = self._shapes.pop(key, None)
        if parsed is None:
            if self._words.isdisjoint(_WORD.findall(shape)):
                return ()
            parsed = "own" if is_seawalls(shape) else self._watched_reads(shape, dialect)
            if len(self._shapes) >= _SHAPES_KEPT:
                # The half that has gone longest without a repeat.
                self._shapes = dict(list(self._shapes.items())[_SHAPES_KEPT // 2 :])
        self._shapes[key] = parsed
        return parsed

    def _watched_reads(self, shape: str, dialect: str) -> _Parsed:
        self.totals.parsed_shapes += 1
        reads = tables_read(shape, dialect)
        return "unparsed" if reads is None else [read for read in reads if read.name in self._by_name]

    def _count(self, query: LoggedQuery, reads: Sequence[TableRead], program: str | None, node: str) -> None:
        reader = Reader(query.user or query.role, program or application_of(query.application))
        counted: set[str] = set()
        for read in reads:
            database = read.database or query.database.lower()
            # Snowflake's `db..table` means the schema PUBLIC.
            schema = read.schema or ("public" if read.database else query.schema.lower())
            for table in self._by_name[read.name]:
                if not (_fits(database, table.address.database) and _fits(schema, table.address.schema)):
                    continue
                tally, known = self._tally(table.source_id, reader, query), self._columns[table.source_id]
                tally.columns |= read.possible_columns & known.keys()
                tally.columns |= (
                    read.columns if len(tally.columns) < _NAMES_KEPT else read.columns & known.keys()
                )
                if table.source_id in counted:
                    continue
                counted.add(table.source_id)
                tally.queries += query.runs
                tally.unqualified += 0 if schema else query.runs
                for names, name in ((tally.roles, query.role), (tally.nodes, node)):
                    if name and len(names) < _NAMES_KEPT:
                        names.add(name)
                if query.first_at and query.last_at:
                    tally.first = min(tally.first or query.first_at, query.first_at)
                    tally.last = max(tally.last or query.last_at, query.last_at)
        if counted:
            self.totals.reads += query.runs
            self.totals.undated += 0 if query.last_at else query.runs

    def _tally(self, source_id: str, reader: Reader, query: LoggedQuery) -> _Tally:
        consumer = self._directories[source_id].find(reader, query.role, query.application)
        team = consumer.name if consumer else None
        folded = Reader(reader.user.casefold(), reader.application.casefold())
        if (source_id, folded, team) not in self._tallies:
            self._applications[source_id, folded.user] += 1
            # A tag that differs in every query must not make a reader of each.
            is_crowded = self._applications[source_id, folded.user] > _APPLICATIONS_PER_USER
            if is_crowded and folded.application not in self._own_applications:
                reader, folded = Reader(reader.user, ""), Reader(folded.user, "")
            self._tallies.setdefault((source_id, folded, team), _Tally(reader.name))
        return self._tallies[source_id, folded, team]

    def usages(self) -> list[Usage]:
        """By source, the most frequent reader first, and the consumers that were never seen last."""
        tables = {table.source_id: table for table in self.tables}
        contacts = {(t.source_id, c.name): c.contact for t in self.tables for c in t.consumers}
        usages = []
        for (source_id, reader, team), tally in self._tallies.items():
            known, is_own = self._columns[source_id], reader.application in self._own_applications
            columns = [known.get(name, name) for name in sorted(tally.columns)]
            usages.append(
                Usage(
                    source_id=source_id,
                    reader=tally.name,
                    status="registered" if team else "this_project" if is_own else "unlisted",
                    consumer=team,
                    contact=contacts.get((source_id, team or "")),
                    queries=tally.queries,
                    columns=[ALL_COLUMNS] if ALL_COLUMNS in columns else columns,
                    first_seen=tally.first,
                    last_seen=tally.last,
                    roles=sorted(tally.roles),
                    dbt_nodes=sorted(tally.nodes),
                    unqualified_queries=tally.unqualified,
                    source_owner=tables[source_id].owner,
                )
            )
        seen = {(usage.source_id, usage.consumer) for usage in usages}
        usages += [
            Usage(
                source, None, "never_seen", team, contact, 0, [], None, None, [], [], 0, tables[source].owner
            )
            for (source, team), contact in contacts.items()
            if (source, team) not in seen
        ]
        return sorted(usages, key=lambda u: (u.source_id, -u.queries, u.reader or "", u.consumer or ""))


def _fits(written: str, actual: str) -> bool:
    return not written or not actual or written == actual.lower()
