"""The flags that say where a producer's schema comes from, for `check` and `contract infer`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from seawall.core.errors import InputError

if TYPE_CHECKING:
    from seawall.producers.inputs import Inputs


def _option(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Where the schema comes from")


MigrationsOption = Annotated[
    list[Path] | None,
    _option("--migrations", metavar="DIR", help="A folder of SQL migrations, or a schema dump."),
]
DialectOption = Annotated[
    str | None, _option("--dialect", metavar="NAME", help="postgres, mysql, sqlite, snowflake or duckdb.")
]
DatabaseOption = Annotated[
    list[str] | None,
    _option("--database", metavar="URL", help="A migrated Postgres, SQLite or DuckDB database."),
]
AvroOption = Annotated[list[Path] | None, _option("--avro", metavar="PATH", help="Avro schemas.")]
JsonSchemaOption = Annotated[
    list[Path] | None, _option("--json-schema", metavar="PATH", help="JSON Schemas.")
]
ProtobufOption = Annotated[
    list[Path] | None, _option("--protobuf", "--proto", metavar="PATH", help="Protobuf definitions.")
]
DataOption = Annotated[
    list[str] | None,
    _option("--data", metavar="PATH|URL", help="Parquet, CSV or JSON files, or an Iceberg table."),
]
ConfigOption = Annotated[
    Path | None,
    _option("--config", metavar="FILE", help="A file with these under `check:`. By default seawall.yml."),
]


def resolve_inputs(
    migrations: Sequence[Path] | None = None,
    dialect: str | None = None,
    database: Sequence[str] | None = None,
    avro: Sequence[Path] | None = None,
    json_schema: Sequence[Path] | None = None,
    protobuf: Sequence[Path] | None = None,
    data: Sequence[str] | None = None,
    config: Path | None = None,
    contracts: Path | None = None,
    against: str | None = None,
    *,
    required: bool = True,
) -> "Inputs":
    """A flag replaces its key in the config file. `contracts` and `against` are None if neither says."""
    from seawall.producers.input_config import load_inputs

    lists: dict[str, Sequence[object] | None] = {
        "migrations": migrations,
        "database": database,
        "avro": avro,
        "json_schema": json_schema,
        "protobuf": protobuf,
        "data": data,
    }
    flags: dict[str, Any] = {key: tuple(dict.fromkeys(values)) for key, values in lists.items() if values}
    for key in ("database", "data"):
        if not all(text.strip() for text in flags.get(key, ())):
            raise InputError(f"--{key} is empty. If an environment variable gives it, check that it is set.")
    singles = {"dialect": dialect, "contracts": contracts, "against": against}
    flags |= {key: value for key, value in singles.items() if value is not None}
    # Migrations and the database that they built are two accounts of the same tables.
    rivals = {"migrations", "database"} if migrations or database else set()
    configured = load_inputs(config, {*flags, *rivals})
    if "database" in flags:
        flags["databases"] = flags.pop("database")
    inputs = replace(configured, **flags)
    if required and inputs.is_empty:
        raise InputError(
            "Say where the schema comes from: --migrations, --database, --avro, --json-schema, --protobuf "
            "or --data, or the same keys under `check:` in seawall.yml."
        )
    return inputs
