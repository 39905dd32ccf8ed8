"""The flags that say where a producer's schema comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from seawall.core.errors import InputError
from seawall.terminal.options import option
from seawall.terminal.progress import working

if TYPE_CHECKING:
    from seawall.producers.inputs import Inputs
    from seawall.producers.produced import ProducedSchema


@dataclass(frozen=True)
class InputFlags:
    migrations: Annotated[
        list[Path] | None, option("DIR", "A folder of SQL migrations, or a schema dump.")
    ] = None
    dialect: Annotated[str | None, option("NAME", "postgres, mysql, sqlite, snowflake or duckdb.")] = None
    database: Annotated[
        list[str] | None, option("URL", "A migrated Postgres, SQLite or DuckDB database.")
    ] = None
    avro: Annotated[list[Path] | None, option("PATH", "Avro schemas.")] = None
    json_schema: Annotated[list[Path] | None, option("PATH", "JSON Schemas.")] = None
    protobuf: Annotated[
        list[Path] | None, option("PATH", "Protobuf definitions.", "--protobuf", "--proto")
    ] = None
    data: Annotated[
        list[str] | None, option("PATH|URL", "Parquet, CSV or JSON files, or an Iceberg table.")
    ] = None
    config: Annotated[
        Path | None, option("FILE", "A file with these under `check:`. By default seawall.yml.")
    ] = None

    @property
    def names_an_input(self) -> bool:
        return any(value for name, value in vars(self).items() if name != "dialect")

    def resolve(self, contracts: Path | None, against: str | None = None, *, required: bool) -> "Inputs":
        return resolve_inputs(**vars(self), contracts=contracts, against=against, required=required)


def read_with_progress(inputs: "Inputs") -> "list[ProducedSchema]":
    from seawall.producers.inputs import read_inputs

    with working("Reading the producer's schema"):
        return read_inputs(inputs)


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
