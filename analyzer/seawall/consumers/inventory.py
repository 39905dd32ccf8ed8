"""Counts who reads each table, in one pass over a log. No query's text outlives its row."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple

from seawall.contracts.definitions import Consumer
from seawall.core.tables import TableAddress
from seawall.warehouse.base import LoggedQuery

if TYPE_CHECKING:
    from seawall.consumers.reads import TableRead
from functools import lru_cache

from seawall.lineage.usage import ANY_COLUMN

_SHAPES_KEPT = 50_000
_APPLICATIONS_PER_USER = 50
_NAMES_KEPT = 2000
_WORD = re.compile(r"\w+")
_Parsed = Sequence["TableRead"] | Literal["own", "unparsed"]

# Who ran a query.
UNKNOWN_USER = "unknown"
_TAG_KEYS = ("team", "app", "application", "service", "tool", "name", "dashboard", "job")
_RUN_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{16,}\b|\d{4}[\d:.T+-]*", re.I)
_LONGEST_TAG = 60

# What differs between the repeats of a query.
_PLAIN_STRING = r"'[^']*(?:''[^']*)*(?:'|\Z)"
_ESCAPED_STRING = r"'[^'\\]*(?:(?:\\.|'')[^'\\]*)*(?:'|\\?\Z)"
_SHARED = (
    r'"[^"]*"|--[^\n]*|/\*.*?(?:\*/|\Z)|(?<![\w$])\$(?P<tag>[A-Za-z_]\w*|)\$.*?(?:\$(?P=tag)\$|\Z)'
    r"|(?<![\w$])\d+(?:\.\d*)?(?:[eE][-+]?\d+)?\b"
)
# The lookahead lets the search pass quickly over the characters that start no token.
_POSTGRES_TOKEN = re.compile(
    rf"(?=[\"'$/\d-])(?:(?<=\b[eE]){_ESCAPED_STRING}|{_PLAIN_STRING}|(?<!\w)\$\d+|{_SHARED})", re.DOTALL
)
_SNOWFLAKE_TOKEN = re.compile(rf"(?=[\"'$/\d-])(?:{_ESCAPED_STRING}|(?<!:)//[^\n]*|{_SHARED})", re.DOTALL)
_NAME_IN_STRING = re.compile(r"\b(?:identifier|table)\s*\(\s*'([\w$.\" ]+)'\s*\)", re.IGNORECASE)
_VALUE = r"(?:-?0|'0'|null)"
_LIST = re.compile(rf"\b(in|values) ?\( ?({_VALUE})(?: ?, ?{_VALUE})* ?\)(?: ?, ?\([-0', nul]*\))*")

_DBT_COMMENT = re.compile(r'/\*\s*(\{[^{}]*"app":\s*"dbt".*?\})\s*\*/', re.DOTALL)
# Gate scans run in a model's hook and carry that model's comment, so only their aliases tell them apart.
_OWN_QUERY = re.compile(
    r"\bas seawall_(?:\d+|rule)\b|\bseawall_log_|seawall_broken <> '0' ?\) as bad_rows"
    r"|^select count\(\*\) as found from |as seconds from .*\) as times where seconds <"
)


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


class _Reader(NamedTuple):
    user: str
    """The role, where the log names no user."""
    application: str

    @property
    def name(self) -> str:
        return "/".join(filter(None, (self.user, self.application))) or UNKNOWN_USER


class _Directory:
    """A source's consumers, by each name that they go by."""

    def __init__(self, consumers: Sequence[Consumer]) -> None:
        by_identity = {name.casefold(): c for c in reversed(consumers) for name in c.identities}
        self._known = {consumer.name.casefold(): consumer for consumer in consumers} | by_identity

    def find(self, reader: _Reader, role: str, tag: str) -> Consumer | None:
        """The most specific match wins: many teams may share a login, and many logins a role."""
        program = "dbt" if reader.application.startswith("dbt:") else ""
        names = (reader.name, tag, reader.application, reader.user, role, program)
        return next(filter(None, (self._known.get(name.casefold()) for name in names if name)), None)


class _DbtOrigin(NamedTuple):
    project: str
    node: str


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
        self._directories = {table.source_id: _Directory(table.consumers) for table in tables}
        self._columns = {table.source_id: {name.lower(): name for name in table.columns} for table in tables}
        self._shapes: dict[bytes, _Parsed] = {}
        self._tallies: dict[tuple[str, _Reader, str | None], _Tally] = {}
        self._applications: Counter[tuple[str, str]] = Counter()

    def add(self, queries: Iterable[LoggedQuery]) -> None:
        totals = self.totals
        for query in queries:
            totals.queries += query.runs
            if self._since and query.last_at and query.last_at < self._since:
                totals.too_old += query.runs
            elif parsed := self._parse(query):
                origin = _dbt_origin(query.text)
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
            parsed = "own" if _OWN_QUERY.search(shape) else self._watched_reads(shape, dialect)
            if len(self._shapes) >= _SHAPES_KEPT:
                # The half that has gone longest without a repeat.
                self._shapes = dict(list(self._shapes.items())[_SHAPES_KEPT // 2 :])
        self._shapes[key] = parsed
        return parsed

    def _watched_reads(self, shape: str, dialect: str) -> _Parsed:
        from seawall.consumers.reads import tables_read

        self.totals.parsed_shapes += 1
        reads = tables_read(shape, dialect)
        return "unparsed" if reads is None else [read for read in reads if read.name in self._by_name]

    def _count(
        self, query: LoggedQuery, reads: Sequence["TableRead"], program: str | None, node: str
    ) -> None:
        reader = _Reader(query.user or query.role, program or _application_of(query.application))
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

    def _tally(self, source_id: str, reader: _Reader, query: LoggedQuery) -> _Tally:
        consumer = self._directories[source_id].find(reader, query.role, query.application)
        team = consumer.name if consumer else None
        folded = _Reader(reader.user.casefold(), reader.application.casefold())
        if (source_id, folded, team) not in self._tallies:
            self._applications[source_id, folded.user] += 1
            # A tag that differs in every query must not make a reader of each.
            is_crowded = self._applications[source_id, folded.user] > _APPLICATIONS_PER_USER
            if is_crowded and folded.application not in self._own_applications:
                reader, folded = _Reader(reader.user, ""), _Reader(folded.user, "")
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
                    columns=[ANY_COLUMN] if ANY_COLUMN in columns else columns,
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


@lru_cache(maxsize=4096)
def _application_of(tag: str) -> str:
    """The part of a tag that names a program, without what changes from run to run."""
    if tag.startswith("{"):
        try:
            said = {key.lower(): value for key, value in json.loads(tag).items()}
        except (ValueError, RecursionError):
            return ""
        tag = next((said[key] for key in _TAG_KEYS if isinstance(said.get(key), str)), "")
    return " ".join(_RUN_ID.sub("#", tag).split())[:_LONGEST_TAG]


def shape_of(text: str, dialect: str) -> str:
    """Valid SQL in lower case, without literals and comments, so that a query's repeats are parsed once."""
    if dialect == "snowflake":
        text = _SNOWFLAKE_TOKEN.sub(_stand_in, _NAME_IN_STRING.sub(r"\1", text))
    else:
        text = _POSTGRES_TOKEN.sub(_stand_in, text)
    shape = " ".join(text.lower().split())
    return _LIST.sub(r"\1 (0)", shape) if "in" in shape and "(" in shape else shape


def _stand_in(token: re.Match[str]) -> str:
    first = token[0][0]
    return token[0] if first == '"' else "'0'" if first in "'$" else " " if first in "-/" else "0"


def _dbt_origin(text: str) -> _DbtOrigin | None:
    """From dbt's query comment, which leads the query on Postgres and ends it on Snowflake."""
    comment = _DBT_COMMENT.search(text) if '"dbt"' in text else None
    return _read_comment(comment[1]) if comment else None


@lru_cache(maxsize=4096)
def _read_comment(comment: str) -> _DbtOrigin:
    try:
        said = json.loads(comment)
    except (ValueError, RecursionError):
        return _DbtOrigin("", "")
    parts = str(said.get("node_id") or "").split(".")
    if len(parts) < 3:
        return _DbtOrigin(str(said.get("project_name") or said.get("profile_name") or ""), "")
    return _DbtOrigin(parts[1], parts[2] if parts[0] == "model" else f"{parts[0]} {parts[2]}")
