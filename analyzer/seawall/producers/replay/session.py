"""Transactions and the search path."""

from seawall.producers.replay.catalog import TEMPORARY, Catalog
from seawall.producers.replay.cursor import Cursor, Name, NotUnderstood, read
from seawall.producers.replay.objects import users_of

TRANSACTION_WORDS = ("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE")


class Session:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._start: Catalog | None = None
        self._is_open = False
        self._savepoints: dict[str, Catalog] = {}

    def open_file(self) -> None:
        """Most tools run each file in a transaction. A search path may outlive it, and is kept."""
        catalog = self.catalog
        self._end_transaction()
        catalog.tables = {key: table for key, table in catalog.tables.items() if table.schema != TEMPORARY}
        # pg_dump empties the path, which a later migration could not run with.
        catalog.search_path = catalog.search_path or (catalog.default_schema,)
        self._start = catalog.snapshot()

    def transact(self, cursor: Cursor) -> None:
        catalog, verb = self.catalog, cursor.next().word
        if catalog.dialect in ("mysql", "snowflake"):
            return  # DDL commits at once in both.
        if verb in ("BEGIN", "START") and not self._is_open:
            self._start, self._is_open = catalog.snapshot(), True
        elif verb == "SAVEPOINT":
            self._savepoints[cursor.identifier().lower()] = catalog.snapshot()
        elif verb == "ROLLBACK" and cursor.has("TO"):
            name = cursor.tokens[-1].text.lower()
            if name not in self._savepoints:
                raise NotUnderstood(f"there is no savepoint `{name}`")
            catalog.restore(self._savepoints[name])
        elif verb in ("ROLLBACK", "ABORT"):
            if self._start and self._is_open:
                catalog.restore(self._start)
            elif self._start:
                doubt_changes(
                    catalog, self._start, "what it undoes depends on whether the tool began a transaction"
                )
            self._end_transaction()
        elif verb in ("COMMIT", "END"):
            self._end_transaction()

    def _end_transaction(self) -> None:
        catalog = self.catalog
        self._start, self._is_open, self._savepoints = None, False, {}
        if catalog.path_after_transaction is not None:
            catalog.search_path, catalog.path_after_transaction = catalog.path_after_transaction, None


def doubt_changes(catalog: Catalog, before: Catalog, reason: str) -> None:
    """Puts in doubt each table that is not as it was in the snapshot."""
    for key in {**before.tables, **catalog.tables}:
        old, new = before.tables.get(key), catalog.tables.get(key)
        if new and old is not new and (not old or old.shape() != new.shape()):
            catalog.doubt([new], reason)
        elif old and not new and old.schema != TEMPORARY:
            catalog.doubt_name(Name(old.name, old.schema), reason)
    for user_type in catalog.types.values():
        if before.types.get(user_type.id, user_type) != user_type:
            catalog.doubt(users_of(catalog, Name(user_type.name, user_type.schema)), reason)


def set_option(cursor: Cursor, catalog: Catalog) -> None:
    verb = cursor.next().word
    is_local = cursor.take("LOCAL", "SESSION") == "LOCAL"
    if verb == "RESET" and cursor.take("SEARCH_PATH", "ALL"):
        catalog.search_path = (catalog.default_schema,)
    elif cursor.take("SEARCH_PATH", "SCHEMA"):
        cursor.take("TO", "=")
        if cursor.take("DEFAULT"):
            set_path(catalog, [catalog.default_schema], is_local=is_local)
        elif catalog.dialect == "duckdb" and not cursor.peek():
            set_path(catalog, path_in(cursor.next().text, catalog), is_local=is_local)
        else:
            names = [item.identifier() if item.peek() else item.next().text for item in cursor.split()]
            set_path(catalog, [name for name in names if name], is_local=is_local)


def path_in(text: str, catalog: Catalog) -> list[str | None]:
    return [item.name().name for item in read(text, catalog.dialect).split()]


def set_path(catalog: Catalog, path: list[str | None], *, is_local: bool) -> None:
    if is_local and catalog.path_after_transaction is None:
        catalog.path_after_transaction = catalog.search_path
    catalog.search_path = tuple(name for name in path if name not in ("$user", "pg_catalog"))


def use(cursor: Cursor, catalog: Catalog) -> None:
    cursor.next()
    if cursor.at("ROLE", "WAREHOUSE", "SECONDARY ROLES"):
        return
    kind = cursor.take("SCHEMA", "DATABASE")
    name = cursor.name()
    if catalog.dialect == "snowflake" and kind != "SCHEMA" and not name.schema:
        catalog.database, catalog.search_path = name.name, ("PUBLIC",)
    else:
        catalog.database, catalog.search_path = name.schema or catalog.database, (name.name,)
