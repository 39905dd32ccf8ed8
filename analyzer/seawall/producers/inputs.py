"""Where a producer's schema comes from: the flags, seawall.yml, and the one call that reads it all."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from seawall.core.errors import InputError, Place, did_you_mean, raise_errors
from seawall.producers.produced import ProducedSchema
from seawall.terminal.options import option
from seawall.terminal.progress import working
from seawall.yaml.reading import YamlMap
from seawall.yaml.settings import CONFIG_FILE, SettingsReader

_INPUT_KEYS = ("migrations", "database", "avro", "json_schema", "protobuf", "data")
_KEYS = (*_INPUT_KEYS, "dialect", "placeholders", "waivers", "contracts", "against")
_VARIABLE = re.compile(r"\$\{(\w+)\}|^\$(\w+)$")


@dataclass(frozen=True)
class Inputs:
    migrations: tuple[Path, ...] = ()
    """Each is a history of its own."""
    dialect: str | None = None
    database: tuple[str, ...] = field(default=(), repr=False)
    """A URL may hold a password."""
    avro: tuple[Path, ...] = ()
    json_schema: tuple[Path, ...] = ()
    protobuf: tuple[Path, ...] = ()
    data: tuple[str, ...] = field(default=(), repr=False)
    placeholders: Mapping[str, str] = field(default_factory=dict, repr=False)
    waivers: Mapping[str, str] = field(default_factory=dict)
    """Reasons, by `file` or `file:line`, for migrations whose checksum forbids a new comment."""
    contracts: Path | None = None
    against: str | None = None

    @property
    def messages(self) -> dict[str, tuple[Path, ...]]:
        """The paths of each kind that was given."""
        kinds = {"avro": self.avro, "json-schema": self.json_schema, "protobuf": self.protobuf}
        return {kind: paths for kind, paths in kinds.items() if paths}

    @property
    def is_empty(self) -> bool:
        return not self.parts

    @property
    def parts(self) -> list[tuple[str, Sequence[Path | str]]]:
        """The kind and the locations of each schema. Message files refer to each other, so they make one."""
        return [
            *(("migrations", [path]) for path in self.migrations),
            *(("database", [url]) for url in self.database),
            *self.messages.items(),
            *(("data", [location]) for location in self.data),
        ]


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

    def resolve(self, contracts: Path | None, against: str | None = None, *, required: bool) -> Inputs:
        """A flag replaces its key in the config file. `contracts` and `against` are None if neither says."""
        flags: dict[str, Any] = {
            key: tuple(dict.fromkeys(values)) for key in _INPUT_KEYS if (values := getattr(self, key))
        }
        for key in ("database", "data"):
            if not all(text.strip() for text in flags.get(key, ())):
                raise InputError(
                    f"--{key} is empty. If an environment variable gives it, check that it is set."
                )
        singles = {"dialect": self.dialect, "contracts": contracts, "against": against}
        flags |= {key: value for key, value in singles.items() if value is not None}

        # Migrations and the database that they built are two accounts of the same tables.
        rivals = {"migrations", "database"} if self.migrations or self.database else set()
        inputs = replace(load_inputs(self.config, {*flags, *rivals}), **flags)
        if required and inputs.is_empty:
            raise InputError(
                "Say where the schema comes from: --migrations, --database, --avro, --json-schema, "
                "--protobuf or --data, or the same keys under `check:` in seawall.yml."
            )
        return inputs


def read_with_progress(inputs: Inputs) -> list[ProducedSchema]:
    with working("Reading the producer's schema"):
        return read_inputs(inputs)


def read_inputs(inputs: Inputs) -> list[ProducedSchema]:
    return [read_part(inputs, kind, locations) for kind, locations in inputs.parts]


def read_part(inputs: Inputs, kind: str, locations: Sequence[Path | str]) -> ProducedSchema:
    """Each reader is imported only if it is needed: their libraries are slow to load."""
    location = str(locations[0])
    if kind == "migrations":
        from seawall.producers.migrations.history import read_migrations

        options = inputs.dialect, inputs.placeholders, inputs.waivers
        return read_migrations(Path(location), *options, finds_left_out=bool(inputs.against))
    if kind == "database":
        from seawall.producers.databases import read_database

        return read_database(location)
    if kind in inputs.messages:
        from seawall.producers.messages.tables import read_messages

        return read_messages(list(map(Path, locations)), kind)
    if location.lower().startswith("iceberg+"):
        from seawall.producers.data.iceberg import read_iceberg

        return read_iceberg(location)
    from seawall.producers.data.tables import read_data

    return read_data(location)


def load_inputs(chosen: Path | None, overridden: set[str]) -> Inputs:
    """An overridden key is not read, so its environment variables need not be set."""
    path = chosen or Path(CONFIG_FILE)
    if chosen is None and not path.exists():
        return Inputs()
    reader = _ConfigReader(path.parent)
    inputs = reader.read(reader.section(path, _INPUT_KEYS, "Inputs"), overridden)
    raise_errors(reader.problems)
    return inputs


class _ConfigReader(SettingsReader):
    def __init__(self, folder: Path) -> None:
        super().__init__("check")
        self._folder = folder
        self._settings = YamlMap()

    def read(self, written: YamlMap, overridden: set[str]) -> Inputs:
        from seawall.producers.databases import relative_to

        for key in written:
            name = {"proto": "protobuf"}.get(key, key.replace("-", "_"))
            if name not in _KEYS:
                fix = did_you_mean(key, _KEYS).strip() or f"The keys are {', '.join(_KEYS)}."
                self.refuse(written.places[key], f"`{key}` is no key of `check`", fix)
            elif name not in overridden:
                self._settings.take(written, key, name)
        contracts = self._text("contracts")
        return Inputs(
            migrations=self._paths("migrations"),
            dialect=self._text("dialect"),
            database=tuple(relative_to(url, self._folder) for url in self._texts("database")),
            avro=self._paths("avro"),
            json_schema=self._paths("json_schema"),
            protobuf=self._paths("protobuf"),
            data=tuple(text if "://" in text else str(self._path(text)) for text in self._texts("data")),
            placeholders=self._pairs("placeholders", may_be_empty=True),
            waivers=self._pairs("waivers", may_be_empty=False),
            contracts=self._path(contracts) if contracts else None,
            against=self._text("against"),
        )

    def _path(self, text: str) -> Path:
        return Path(os.path.normpath(self._folder / text))

    def _paths(self, key: str) -> tuple[Path, ...]:
        return tuple(map(self._path, self._texts(key)))

    def _text(self, key: str) -> str | None:
        if isinstance(self._settings.get(key), list):
            self.refuse(self._settings.places[key], f"`{key}` is a list", "Give one value.")
        return next(iter(self._texts(key)), None)

    def _texts(self, key: str) -> list[str]:
        if self._settings.get(key) is None:
            return []
        value, place = self._settings.text(key), self._settings.places[key]
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) and item.strip() for item in values):
            self.refuse(place, f"`{key}` is not text or a list of texts", "Put quotes around each value.")
            return []
        return [self._expanded(item, place) for item in values]

    def _expanded(self, text: str, place: Place) -> str:
        def value_of(variable: re.Match[str]) -> str:
            name = variable.group(1) or variable.group(2)
            if not os.environ.get(name):
                self.refuse(place, f"the environment variable {name} is not set", "Set it, or pass the flag.")
            return os.environ.get(name, "")

        return _VARIABLE.sub(value_of, text)

    def _pairs(self, key: str, *, may_be_empty: bool) -> dict[str, str]:
        written, pairs = self.mapping(self._settings, key), {}
        for name in written:
            value = "" if written[name] is None else written.text(name)
            if isinstance(value, str) and (value.strip() or may_be_empty):
                pairs[name] = self._expanded(value, written.places[name])
            else:
                self.refuse(
                    written.places[name], f"this entry of `{key}` has no text", "Write it after the colon."
                )
        return pairs
