"""Replays statements in order, turns each failure into a doubt, and gives the schema that is left."""

import re
from collections.abc import Iterable
from functools import partial

from seawall.producers.produced import (
    ProducedColumn,
    ProducedSchema,
    ProducedTable,
    Unverified,
    produced_columns,
)
from seawall.producers.replay import objects, routines, session
from seawall.producers.replay.altering import alter_table, rename_table
from seawall.producers.replay.blocks import Block, run_worst
from seawall.producers.replay.catalog import NULL, TEMPORARY, UNREAD, Catalog, Doubt, Table, Values
from seawall.producers.replay.creating import create_table, from_query, note_copy
from seawall.producers.replay.cursor import Broken, Cursor, Name, NotUnderstood, Refused, Statement, read
from seawall.producers.replay.definitions import type_text
from seawall.producers.replay.expressions import values_of
from seawall.producers.replay.headings import DATA_VERBS, HARMLESS_VERBS, Heading, check_whole, read_heading
from seawall.producers.replay.queries import rebind_views
from seawall.producers.type_names import TYPE_DIALECTS, translated_type

_DEEPEST_CALL = 8
_CATALOG_WRITE = re.compile(
    r"(?i)\b(?:update|delete\s+from|insert\s+into)\s+(?:\w+\.)?\"?(?:pg_(?:attribute|class|enum|type)|sqlite_(?:master|schema))\b"
)
_MAY_ASSIGN = re.compile(r"(?is)(?:set|prepare|call)\b|select\b.*@")
"""Outside a block."""
_RUN_FOR_RESULT = re.compile(
    r"(?is)(?=declare\b|let\b|\w+\s*:=).*?(?::=|\bdefault)\s*\(\s*(?:execute|alter|create|drop)\b"
)
"""Snowflake runs a statement when it is assigned to a RESULTSET."""
_MISSPELT_DDL = re.compile(r"(?i)\w+\s+table\b")
_FOREIGN_KEY = re.compile(
    r"""(?ix) alter\s+table\s+(?:only\s+)?[\w."]+ \s+add\s+constraint\s+[\w"]+ \s+foreign\s+key\s*\([\w", ]+\)
    \s*references\s+[\w."]+\s*\([\w", ]+\)
    (?:\s+on\s+(?:delete|update)\s+(?:cascade|restrict|no\ action|set\ null))*"""
)
"""The commonest ALTER that generators write. It changes no column, so it need not be split."""
_SET_PATH = re.compile(r"(?i)\bset_config\s*\(\s*'search_path'\s*,\s*'([^']*)'\s*,\s*(true)?")
_RELATION_NAME = re.compile(
    r'(?i)\b(?:index|sequence)\s+(?:concurrently\s+)?(?:if\s+not\s+exists\s+)?"?([\w$]+)'
)


def replay(statements: Iterable[Statement], dialect: str) -> ProducedSchema:
    catalog = Catalog(dialect)
    runner = _Runner(catalog)
    order: dict[Statement, int] = {}
    for statement in statements:
        if statement.place.path != catalog.place.path:
            runner.session.open_file()
        order.setdefault(statement, len(order))
        catalog.statement = statement
        runner.run(statement.text)
    rebind_views(catalog)
    tables = [table for table in catalog.tables.values() if table.schema != TEMPORARY]
    tables.sort(key=lambda table: table.id)
    present = {table.name.lower() for table in tables}
    return ProducedSchema(
        TYPE_DIALECTS[dialect],
        tuple(_produced(table, catalog) for table in tables),
        {name: place for name, place in catalog.dropped.items() if name not in present},
        _unverified(catalog, tables, order),
        partial(translated_type, dialect=dialect),
    )


def _produced(table: Table, catalog: Catalog) -> ProducedTable:
    columns = []
    for column in table.columns:
        text = type_text(column.type, catalog)
        is_nullable = None if table.kind == "view" else catalog.allows_null(column)
        columns.append(ProducedColumn(column.name, text, is_nullable, column.place, column.former_names))
        if text and "(" in text:
            whole = [columns[-1].as_column()]
            columns += produced_columns(whole, TYPE_DIALECTS[catalog.dialect], column.place)[1:]
    dropped = dict(table.dropped_columns)
    return ProducedTable(
        table.name, table.schema, tuple(columns), table.place, table.former_names, dropped, table.primary_key
    )


def _unverified(catalog: Catalog, tables: list[Table], order: dict[Statement, int]) -> tuple[Unverified, ...]:
    """One for each statement, with its first reason."""
    doubted: list[tuple[Doubt, str | None]] = [(doubt, None) for doubt in catalog.unbounded]
    doubted += [(doubt, table.name.lower()) for table in tables for doubt in table.doubts]
    doubted += [(doubt, name) for name, doubts in catalog.absent.items() for doubt in doubts]
    broken = {doubt.statement for doubt in catalog.unbounded if doubt.is_broken}
    reasons: dict[Statement, str] = {}
    names: dict[Statement, set[str | None]] = {}
    for (statement, reason, _), name in doubted:
        reasons.setdefault(statement, reason)
        names.setdefault(statement, set()).add(name)
    return tuple(
        Unverified(
            statement.place,
            statement.text,
            reasons[statement],
            None if None in names[statement] else frozenset(filter(None, names[statement])),
            statement.waiver,
            is_broken=statement in broken,
        )
        for statement in sorted(reasons, key=lambda statement: order.get(statement, len(order)))
    )


class _Runner:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.session = session.Session(catalog)
        self._depth = 0
        """How many blocks and calls the statement is inside."""

    def run(self, text: str, is_guarded: bool = False) -> None:
        catalog = self.catalog
        heading = read_heading(text, catalog.dialect)
        try:
            self._run(heading, is_guarded)
            if self._depth or _MAY_ASSIGN.match(heading.text):
                routines.assign(read(heading.text, catalog.dialect), catalog)
        except Broken as failure:
            catalog.unbounded.append(Doubt(catalog.statement, str(failure), is_broken=True))
        except NotUnderstood as failure:
            if is_guarded and isinstance(failure, Refused):
                raise
            if not catalog.is_prevented(failure, heading.subject(catalog.dialect)):
                self._doubt_subject(heading, str(failure))
        except RecursionError:
            catalog.unbounded.append(Doubt(catalog.statement, "it is nested too deeply to read"))

    def _doubt_subject(self, heading: Heading, reason: str) -> None:
        catalog = self.catalog
        name = heading.subject(catalog.dialect)
        if not name:
            catalog.doubt(catalog.tables.values(), reason)
            if not catalog.tables:
                catalog.unbounded.append(Doubt(catalog.statement, reason))
        elif heading.kind in ("TYPE", "DOMAIN"):
            catalog.doubt(objects.users_of(catalog, name), reason)
        else:
            catalog.doubt_name(name, reason)

    def _run(self, heading: Heading, is_guarded: bool) -> None:
        catalog, verb, text = self.catalog, heading.verb, heading.text
        if not text or _FOREIGN_KEY.fullmatch(text):
            return
        if verb in ("CREATE", "ALTER", "DROP", "RENAME", "UNDROP"):
            self._define(heading, is_guarded)
        elif verb == "DO" and catalog.dialect == "postgres":
            check_whole(heading, catalog.dialect)
            if routines.may_reshape(text, catalog) or re.search(r"(?i)search_path|\b(alter|drop)\b", text):
                self._run_block(routines.body_of(text, catalog.dialect))
            else:
                read(text, catalog.dialect)
        elif (
            verb in ("BEGIN", "DECLARE")
            and catalog.dialect in ("snowflake", "mysql")
            and ";" in text
            and not self._depth
        ):
            self._run_block(read(text, catalog.dialect))
        elif self._depth and catalog.dialect == "snowflake" and _RUN_FOR_RESULT.match(text):
            for _, value in routines.assignments(read(text, catalog.dialect)):
                if value and value.at("( EXECUTE", "( ALTER", "( CREATE", "( DROP"):
                    self.run(value.group().text(), is_guarded)
        elif verb in ("EXECUTE", "EXEC"):
            self._execute(read(text, catalog.dialect), is_guarded)
        elif verb in DATA_VERBS or verb in HARMLESS_VERBS or verb in session.TRANSACTION_WORDS:
            check_whole(heading, catalog.dialect)
            self._run_plain(verb, text)
        elif verb in ("SET", "RESET", "USE", "PREPARE"):
            check_whole(heading, catalog.dialect)
            cursor = read(text, catalog.dialect)
            if verb == "USE":
                session.use(cursor, catalog)
            elif verb != "PREPARE":
                session.set_option(cursor, catalog)
        elif self._depth and not _MISSPELT_DDL.match(text):
            self._call_routines(text)  # An assignment, or another statement of the block's own language.
        else:
            raise Broken(f"`{text.split()[0][:40]}` does not begin a statement of {catalog.dialect}")

    def _run_plain(self, verb: str, text: str) -> None:
        catalog = self.catalog
        if verb in session.TRANSACTION_WORDS and not self._depth:
            self.session.transact(read(text, catalog.dialect))
        if verb not in DATA_VERBS:
            return
        if _CATALOG_WRITE.search(text):
            raise NotUnderstood("it writes to the database's own catalog")
        if catalog.dialect == "mysql" and verb != "SELECT" and ":=" in text:
            routines.assign(read(text, catalog.dialect), catalog)
        if path := _SET_PATH.search(text):
            session.set_path(catalog, session.path_in(path[1], catalog), is_local=bool(path[2]))
        if verb == "INSERT" and catalog.dialect == "sqlite" and re.search(r"(?i)\bselect\b", text):
            note_copy(read(text, catalog.dialect), catalog)
        is_top_level = catalog.dialect == "postgres" and not self._depth
        if verb in ("SELECT", "WITH") and is_top_level and re.search(r"(?i)\binto\b", text):
            self._select_into(read(text, catalog.dialect))
        if verb == "CALL":
            cursor = read(text, catalog.dialect)
            cursor.next()
            name = cursor.name().name.lower()
            if (
                name not in catalog.routines
                and catalog.dialect != "duckdb"
                and not name.startswith("system$")
            ):
                raise NotUnderstood(f"no earlier statement defines the procedure `{name}`")
            routines.forget_what_routines_set(catalog)
            text = text if "(" in text else f"{text}()"
        self._call_routines(text)

    def _define(self, heading: Heading, is_guarded: bool) -> None:
        catalog, (verb, kind, modifiers, text, _) = self.catalog, heading
        if not kind:
            raise Broken(f"what follows {verb} is no kind of object")
        if kind in ("FUNCTION", "PROCEDURE") and verb == "CREATE":
            routines.define_routine(text, catalog)
            if catalog.dialect == "postgres":
                check_whole(heading, catalog.dialect)
            return
        if kind in ("FUNCTION", "PROCEDURE", "ROUTINE") and verb == "ALTER":
            routines.follow_rename(heading.body(catalog.dialect), catalog)
        check_whole(heading, catalog.dialect)
        if verb == "CREATE" and kind in ("INDEX", "SEQUENCE") and (name := _RELATION_NAME.search(text)):
            catalog.other_relations.update((name[1], name[1].lower()))
            if "UNIQUE" in modifiers:
                catalog.unique_indexes[name[1].lower()] = text
        is_sweeping = kind == "OWNED" or (kind == "COLLATION" and "CASCADE" in text.upper())
        if verb == "UNDROP" or (verb == "DROP" and is_sweeping):
            raise NotUnderstood(f"{verb} {kind} is not replayed")
        if kind not in ("TABLE", "VIEW", "TYPE", "DOMAIN", "SCHEMA", "DATABASE") and not (
            verb == "DROP" and kind in ("EXTENSION", "FUNCTION", "PROCEDURE", "ROUTINE")
        ):
            return
        cursor = heading.body(catalog.dialect)
        if verb == "DROP":
            objects.drop(cursor, catalog, kind, only_temporary="TEMPORARY" in modifiers)
        elif verb == "RENAME":
            for pair in cursor.split():
                old = pair.name()
                pair.expect("TO")
                self._rename(old, pair.name())
        elif kind in ("TABLE", "VIEW") and verb == "CREATE":
            create_table(cursor, catalog, modifiers, is_view=kind == "VIEW")
        elif kind in ("TABLE", "VIEW"):
            alter_table(cursor, catalog, is_view=kind == "VIEW", is_guarded=is_guarded)
        elif kind in ("TYPE", "DOMAIN") and verb == "CREATE":
            objects.create_type(cursor, catalog, kind, modifiers)
        elif kind in ("TYPE", "DOMAIN"):
            objects.alter_type(cursor, catalog)
        elif verb == "CREATE":
            objects.create_schema(cursor, catalog, kind, modifiers)
        elif kind == "SCHEMA":
            objects.alter_schema(cursor, catalog)
        elif cursor.has("SWAP WITH"):
            raise NotUnderstood("swapping databases is not replayed")

    def _rename(self, old: Name, new: Name) -> None:
        try:
            rename_table(self.catalog, self.catalog.require(old), new)
        except Refused as refusal:
            if self.catalog.is_prevented(refusal, old):
                return
            self.catalog.doubt_name(old, str(refusal))
            self.catalog.doubt_name(new, str(refusal))

    def _select_into(self, cursor: Cursor) -> None:
        catalog = self.catalog
        head = cursor.until(("INTO", "INSERT", "MERGE"))
        if not cursor.take("INTO"):
            return
        is_temporary = cursor.take("TEMPORARY", "TEMP", "UNLOGGED").startswith("TEMP")
        cursor.take("TABLE")
        name = cursor.name()
        table = catalog.blank(Name(name.name, TEMPORARY) if is_temporary else name)
        try:
            catalog.add(from_query(catalog, table, f"{head.text()} {cursor.text()}", []))
        except NotUnderstood as failure:
            if not is_temporary:
                catalog.doubt_name(name, str(failure))

    def _execute(self, cursor: Cursor, is_guarded: bool) -> None:
        catalog = self.catalog
        cursor.next()
        if cursor.at("TASK", "ALERT"):
            return
        prepared = None
        if not cursor.take("IMMEDIATE") and cursor and cursor.rest()[0].text.lower() not in catalog.variables:
            prepared = catalog.variables.get(f"prepared {cursor.rest()[0].text.lower()}")
        values = prepared or values_of(cursor.until(("INTO", "USING")), catalog)
        texts = ["" if value == NULL else str(value) for value in values]
        for text in (text for text in texts if UNREAD in text):
            routines.doubt_dynamic(text, catalog)
        bodies = [read("" if UNREAD in text else text, catalog.dialect) for text in texts]
        is_guarded = is_guarded and len(bodies) == 1
        run_worst(catalog, [partial(self._run_block, body, is_guarded=is_guarded) for body in bodies])

    def _call_routines(self, text: str) -> None:
        catalog = self.catalog
        if not (names := routines.reshaping_calls(text, catalog)):
            return
        cursor = read(text, catalog.dialect)
        # Over the rows of a table, a function may run any number of times.
        is_once = cursor.peek() in ("SELECT", "PERFORM", "CALL") and not cursor.has("FROM", "WHERE", "CASE")
        while cursor:
            token = cursor.next()
            name = "" if token.kind == "string" else token.text.lower()
            if name in names and name not in catalog.routines:
                routines.doubt_extension_call(name, cursor, catalog)
            elif name in names:
                before, definitions = catalog.snapshot(), catalog.routines[name]
                for definition in definitions.values():
                    arguments = routines.arguments_of(definition, cursor.copy(), catalog) if is_once else {}
                    self._run_block(routines.body_of(definition, catalog.dialect), arguments)
                if not is_once or len(definitions) > 1:
                    session.doubt_changes(
                        catalog, before, f"whether `{name}` runs cannot be told from the schema"
                    )

    def _run_block(
        self, body: Cursor, arguments: dict[str, Values] | None = None, *, is_guarded: bool = False
    ) -> None:
        if self._depth == _DEEPEST_CALL:
            raise NotUnderstood("its calls are nested too deeply to follow")
        self._depth += 1
        try:
            with routines.own_scope(self.catalog, arguments or {}):
                Block(self.catalog, self.run, is_guarded=is_guarded).run(body.copy())
        finally:
            self._depth -= 1
