"""Iceberg tables, from a REST catalog: `iceberg+https://host/path/namespace.table?warehouse=name`."""

import logging
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from seawall.core.errors import CouldNotCheck, InputError, Place
from seawall.dbt_project.target import Target
from seawall.producers.produced import ProducedColumn, ProducedSchema, ProducedTable, missing_extra
from seawall.warehouse.syntax import double_quoted

_SECRETS = {"token": "SEAWALL_ICEBERG_TOKEN", "credential": "SEAWALL_ICEBERG_CREDENTIAL"}
_PARAMETERS = ("warehouse", "prefix", "scope", "oauth2-server-uri")
_TIMEOUT_SECONDS = 30
_TYPES = {
    "long": "bigint",
    "int": "integer",
    "float": "real",
    "string": "varchar",
    "timestamptz_ns": "timestamptz",
}
_EXAMPLE = "Write it like iceberg+https://catalog.example.com/shop.orders, or shop.* for a whole namespace."


def read_iceberg(location: str) -> ProducedSchema:
    uri, identifier, properties = _parse(location)
    try:
        from pyiceberg import exceptions
    except ImportError:
        raise missing_extra("iceberg") from None
    place = Place(f"iceberg+{uri}/{'.'.join(identifier)}")
    properties |= {key: os.environ[name].strip() for key, name in _SECRETS.items() if os.environ.get(name)}
    try:
        catalog = _open_catalog(uri, properties)
        names = catalog.list_tables(identifier[:-1]) if identifier[-1] == "*" else [identifier]
        found = {name: catalog.load_table(name).metadata for name in sorted(names)}
    except (exceptions.NoSuchTableError, exceptions.NoSuchNamespaceError):
        found = {}
    except (exceptions.UnauthorizedError, exceptions.ForbiddenError, exceptions.OAuthError):
        variables = " or ".join(_SECRETS.values())
        raise CouldNotCheck(f"{place}: the catalog refused the login. Set or renew {variables}.") from None
    except Exception as error:  # pyiceberg's own errors have no common base, and it lets others' through.
        secrets = {"secrets": [properties.get(key) for key in _SECRETS]}
        reason = Target("", Path(), "", "", {"secret": secrets}).describe_failure(error)[:300]
        fix = "Check the address, and add ?warehouse=NAME if the catalog needs one."
        raise CouldNotCheck(f"{place}: cannot be read: {reason}. {fix}") from None
    if not found:
        raise InputError(f"{place}: the catalog has no such table. Check the namespace and the name.")
    return ProducedSchema("duckdb", tuple(_table(name, metadata, place) for name, metadata in found.items()))


def _parse(location: str) -> tuple[str, tuple[str, ...], dict[str, str]]:
    try:
        url = urlsplit(location[len("iceberg+") :])
    except ValueError:
        raise InputError(f"--data is no valid address. {_EXAMPLE}") from None
    properties = dict(parse_qsl(url.query))
    if "@" in url.netloc + url.path or properties.keys() - set(_PARAMETERS):
        raise InputError(
            f"An Iceberg address takes no login, and only the parameters {', '.join(_PARAMETERS)}. "
            f"Put a token in {_SECRETS['token']}."
        )
    path, _, name = url.path.rstrip("/").rpartition("/")
    identifier = tuple(map(unquote, name.split(".")))
    if url.scheme not in ("http", "https") or not url.netloc or len(identifier) < 2 or not all(identifier):
        raise InputError(f"--data names no Iceberg table. {_EXAMPLE}")
    return f"{url.scheme}://{url.netloc}{path.removesuffix('/v1')}", identifier, properties


def _open_catalog(uri: str, properties: dict[str, str]) -> Any:
    from pyiceberg.catalog.rest import RestCatalog

    class CatalogWithTimeout(RestCatalog):
        def _create_session(self) -> Any:
            session: Any = super()._create_session()
            session.request = partial(session.request, timeout=_TIMEOUT_SECONDS)
            return session

    # It warns about libraries for reading data files, and only metadata is read here.
    logging.getLogger("pyiceberg.io").setLevel(logging.ERROR)
    no_storage_keys = {"header.X-Iceberg-Access-Delegation": "remote-signing"}
    return CatalogWithTimeout("seawall", uri=uri, **properties, **no_storage_keys)


def _table(identifier: tuple[str, ...], metadata: Any, place: Place) -> ProducedTable:
    """A field keeps its id for life, so the older schemas tell renames from drops with certainty."""
    current = metadata.schema()
    paths: dict[int, list[str]] = {}
    for schema in metadata.schemas:
        for path, _, field in _fields(schema, None):
            paths.setdefault(field.field_id, []).append(path)
    columns = []
    for path, parent, field in _fields(current, None):
        former = tuple(name for name in dict.fromkeys(paths.pop(field.field_id)) if name != path)
        columns.append(
            ProducedColumn(path, _type_text(field.field_type), not field.required, place, former, parent)
        )
    return ProducedTable(
        identifier[-1],
        ".".join(identifier[:-1]),
        tuple(columns),
        place,
        dropped_columns={names[-1]: place for names in paths.values()},
        primary_key=tuple(map(current.find_column_name, current.identifier_field_ids)),
    )


def _fields(holder: Any, parent: str | None) -> Iterator[tuple[str, str | None, Any]]:
    while hasattr(holder, "element_type"):
        holder = holder.element_type
    fields = getattr(holder, "fields", ())
    for field in (holder.key_field, holder.value_field) if hasattr(holder, "key_field") else fields:
        path = f"{parent}.{field.name}" if parent else field.name
        yield path, parent, field
        yield from _fields(field.field_type, path)


def _type_text(kind: Any) -> str:
    if hasattr(kind, "element_type"):
        return f"{_type_text(kind.element_type)}[]"
    if hasattr(kind, "key_type"):
        return f"map({_type_text(kind.key_type)}, {_type_text(kind.value_type)})"
    if hasattr(kind, "fields"):
        return (
            f"struct({', '.join(f'{double_quoted(f.name)} {_type_text(f.field_type)}' for f in kind.fields)})"
        )
    return "binary" if str(kind).startswith("fixed") else _TYPES.get(str(kind), str(kind))
