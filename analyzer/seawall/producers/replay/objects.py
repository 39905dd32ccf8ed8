"""Statements about enums, domains and schemas, and DROP of anything."""

from seawall.producers.replay.altering import drop_column
from seawall.producers.replay.catalog import TEMPORARY, Catalog, ColumnType, Table, UserType, new_id
from seawall.producers.replay.cursor import Cursor, Name, NotUnderstood, Refused
from seawall.producers.replay.definitions import read_type

_EXTENSION_TYPES = {"postgis": ("geometry", "geography"), "vector": ("vector", "halfvec", "sparsevec")}


def create_type(cursor: Cursor, catalog: Catalog, kind: str, modifiers: set[str]) -> None:
    if_absent = cursor.take("IF NOT EXISTS")
    name = cursor.name()
    created = UserType(new_id(), name.name, catalog.home(name))
    if catalog.find_type(Name(name.name, created.schema)) and "REPLACE" not in modifiers:
        if if_absent:
            return
        raise Refused("duplicate_object", f"the type `{name}` exists already")
    if cursor.take("AS ENUM"):
        created = created._replace(labels=tuple(item.string() for item in cursor.group().split()))
    elif kind == "DOMAIN" or catalog.dialect != "postgres":
        cursor.take("AS")
        created = created._replace(base=read_type(cursor, catalog), is_nullable=not cursor.has("NOT NULL"))
    elif cursor.at("AS ("):
        cursor.next()
        fields = tuple((item.identifier(), read_type(item, catalog)) for item in cursor.group().split())
        created = created._replace(fields=fields)
    elif not cursor:
        return
    catalog.types[created.id] = created


def alter_type(cursor: Cursor, catalog: Catalog) -> None:
    name = cursor.name()
    if cursor.at("OWNER TO", "SET DEFAULT", "DROP DEFAULT", "ADD CONSTRAINT", "ADD CHECK", "DROP CONSTRAINT"):
        return
    if cursor.at("VALIDATE", "RENAME CONSTRAINT"):
        return
    old = catalog.find_type(name)
    if not old:
        raise Refused("undefined_object", f"no earlier statement leaves a type `{name}`")
    labels = list(old.labels or ())
    if cursor.take("RENAME TO"):
        new = old._replace(name=cursor.identifier())
    elif cursor.take("SET SCHEMA"):
        new = old._replace(schema=cursor.identifier())
    elif change := cursor.take("SET NOT NULL", "DROP NOT NULL"):
        new = old._replace(is_nullable=change == "DROP NOT NULL")
    elif cursor.peek(1) == "ATTRIBUTE":
        new = old._replace(fields=_altered_fields(cursor, catalog, dict(old.fields or ())))
    elif cursor.take("ADD VALUE"):
        if_absent, label = cursor.take("IF NOT EXISTS"), cursor.string()
        if if_absent and label in labels:
            return
        side = cursor.take("BEFORE", "AFTER")
        position = _position(labels, cursor.string()) + (side == "AFTER") if side else len(labels)
        if label in labels:
            raise Refused("duplicate_object", f"`{name}` has the label `{label}` already")
        labels.insert(position, label)
        new = old._replace(labels=tuple(labels))
    else:
        cursor.expect("RENAME VALUE")
        position = _position(labels, cursor.string())
        cursor.expect("TO")
        labels[position] = cursor.string()
        new = old._replace(labels=tuple(labels))
    cursor.finish()
    catalog.types[old.id] = new
    for table in users_of(catalog, name=Name(new.name, new.schema)) if new != old else ():
        columns = (
            c._replace(place=catalog.place) if _rests_on(catalog, c.type, old) else c for c in table.columns
        )
        catalog.save(table._replace(columns=tuple(columns)))


def _altered_fields(
    cursor: Cursor, catalog: Catalog, fields: dict[str, ColumnType]
) -> tuple[tuple[str, ColumnType], ...]:
    for action in cursor.split():
        verb = action.expect("ADD", "DROP", "ALTER", "RENAME")
        action.take("ATTRIBUTE IF EXISTS", "ATTRIBUTE")
        name = action.identifier()
        action.take("SET DATA TYPE", "TYPE", "TO")
        if verb == "DROP":
            fields.pop(name, None)
        elif verb == "RENAME":
            new = action.identifier()
            fields = {new if old == name else old: field for old, field in fields.items()}
        else:
            fields[name] = read_type(action, catalog)
    return tuple(fields.items())


def _position(labels: list[str], label: str) -> int:
    if label not in labels:
        raise Refused("invalid_parameter_value", f"the enum has no label `{label}` at this point")
    return labels.index(label)


def _rests_on(catalog: Catalog, column_type: ColumnType, user_type: UserType) -> bool:
    own = catalog.types.get(column_type.user_type or 0)
    return bool(own and (own.id == user_type.id or (own.base and _rests_on(catalog, own.base, user_type))))


def users_of(catalog: Catalog, name: Name) -> list[Table]:
    """The tables with a column of this type."""
    user_type = catalog.find_type(name)
    return [
        table
        for table in catalog.tables.values()
        if any(
            _rests_on(catalog, column.type, user_type)
            if user_type
            else (column.type.text or "").partition("(")[0].lower() == name.name.lower()
            for column in table.columns
        )
    ]


def create_schema(cursor: Cursor, catalog: Catalog, kind: str, modifiers: set[str]) -> None:
    cursor.take("IF NOT EXISTS")
    cursor.take("AUTHORIZATION")
    name = cursor.name().name
    if kind == "DATABASE" and catalog.dialect != "mysql":
        if catalog.dialect == "snowflake":
            if cursor.at("CLONE") or ("REPLACE" in modifiers and catalog.tables):
                raise NotUnderstood("replacing or cloning a database is not replayed")
            catalog.database = name
        return
    if "REPLACE" in modifiers:
        _drop_schema(catalog, name)
    catalog.schemas.add(catalog.key(name))
    if cursor.take("CLONE"):
        for table in _members(catalog, cursor.name().name):
            catalog.add(table._replace(id=new_id(), schema=name, place=catalog.place))
        cursor.finish()
    if catalog.dialect == "snowflake":
        catalog.search_path = (name,)
    if cursor.has("CREATE"):
        raise NotUnderstood("statements inside CREATE SCHEMA are not replayed")


def alter_schema(cursor: Cursor, catalog: Catalog) -> None:
    cursor.take("IF EXISTS")
    old = cursor.name().name
    if not (verb := cursor.take("RENAME TO", "SWAP WITH")):
        return
    new = cursor.name().name
    moves = [(table, new) for table in _members(catalog, old)]
    moves += [(table, old) for table in _members(catalog, new) if verb == "SWAP WITH"]
    for table, _ in moves:
        catalog.remove(table)
    for table, schema in moves:
        catalog.add(table._replace(schema=schema, place=catalog.place))
    catalog.types.update({t.id: t._replace(schema=new) for t in catalog.types.values() if t.schema == old})
    catalog.schemas.add(catalog.key(new))


def drop(cursor: Cursor, catalog: Catalog, kind: str, *, only_temporary: bool) -> None:
    if_exists, cascade = cursor.take("IF EXISTS"), cursor.has("CASCADE")
    for item in cursor.split() or [cursor]:
        name = item.name()
        if only_temporary:
            catalog.tables.pop(catalog.key_of(TEMPORARY, name.name), None)
        elif kind in ("TABLE", "VIEW"):
            item.take("CASCADE CONSTRAINTS", "CASCADE", "RESTRICT")
            item.finish()
            table, possible = catalog.find(name), catalog.may_mean(name)
            if table and not (name.schema and table in possible):
                catalog.drop(table, cascade=cascade)
            elif possible or (not if_exists and catalog.named(name.name)):
                catalog.doubt_name(name, f"which schema holds `{name}` depends on the connection")
            else:
                catalog.absent.pop(name.name.lower(), None)
                catalog.dropped.setdefault(name.name.lower(), catalog.place)
        elif kind in ("TYPE", "DOMAIN"):
            _drop_type(catalog, name, cascade=cascade)
        elif kind == "SCHEMA" or (kind == "DATABASE" and catalog.dialect == "mysql"):
            _drop_schema(catalog, name.name)
        elif kind == "DATABASE":
            for table in [table for table in catalog.tables.values() if table.database == name.name]:
                catalog.drop(table)
        elif kind == "EXTENSION" and cascade:
            for type_name in _EXTENSION_TYPES.get(name.name, (name.name,)):
                _drop_type(catalog, Name(type_name), cascade=True)
        elif kind in ("FUNCTION", "PROCEDURE", "ROUTINE"):
            if len(catalog.routines.get(name.name.lower(), ())) == 1:
                del catalog.routines[name.name.lower()]
            if cascade:
                callers = (table for table in catalog.tables.values() if _calls(table, name.name))
                catalog.doubt(callers, "CASCADE drops the views and generated columns that call the function")


def _calls(table: Table, function: str) -> bool:
    if table.query:
        return function.lower() in table.query.text.lower()
    return any(function in column.calls for column in table.columns)


def _members(catalog: Catalog, schema: str) -> list[Table]:
    return [table for (home, _), table in catalog.tables.items() if home == catalog.key(schema)]


def _drop_schema(catalog: Catalog, schema: str) -> None:
    for table in _members(catalog, schema):
        catalog.drop(table, cascade=True)
    for user_type in [found for found in catalog.types.values() if found.schema == schema]:
        _drop_type(catalog, Name(user_type.name, schema), cascade=True)
    if catalog.key(schema) not in catalog.schemas:
        unplaced = (table for table in catalog.tables.values() if table.schema is None)
        catalog.doubt(unplaced, f"`{schema}` may be the schema that the migrations run in")
    catalog.schemas.discard(catalog.key(schema))


def _drop_type(catalog: Catalog, name: Name, *, cascade: bool) -> None:
    user_type, users = catalog.find_type(name), users_of(catalog, name)
    if users and not cascade and catalog.dialect == "postgres":
        raise Refused("dependent_objects_still_exist", f"a column still has the type `{name}`")
    if user_type and catalog.dialect != "postgres":
        # DuckDB's columns keep their own copy of the type.
        catalog.types[user_type.id] = user_type._replace(name="")
        return
    if not user_type:
        catalog.doubt(users, f"CASCADE drops the columns of the type `{name}`")
        return
    for user in users:
        for column in user.columns:
            table = catalog.tables.get(catalog.key_of(user.schema, user.name))
            if table and _rests_on(catalog, column.type, user_type) and catalog.column(table, column.name):
                drop_column(catalog, table, column)
    for gone in [t for t in catalog.types.values() if _rests_on(catalog, ColumnType(None, t.id), user_type)]:
        del catalog.types[gone.id]
