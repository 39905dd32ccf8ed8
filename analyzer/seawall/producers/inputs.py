"""Where a producer's schema comes from, and the one call that reads all of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from seawall.core.errors import InputError
from seawall.core.files import shown_path
from seawall.producers.produced import ProducedSchema, Unverified

MessageKind = Literal["avro", "json-schema", "protobuf"]


@dataclass(frozen=True)
class Inputs:
    migrations: tuple[Path, ...] = ()
    """Each is a history of its own."""
    dialect: str | None = None
    databases: tuple[str, ...] = field(default=(), repr=False)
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
    def messages(self) -> dict[MessageKind, tuple[Path, ...]]:
        """The paths of each kind that was given."""
        kinds: dict[MessageKind, tuple[Path, ...]] = {
            "avro": self.avro,
            "json-schema": self.json_schema,
            "protobuf": self.protobuf,
        }
        return {kind: paths for kind, paths in kinds.items() if paths}

    @property
    def is_empty(self) -> bool:
        return not (self.migrations or self.databases or self.messages or self.data)


def read_inputs(inputs: Inputs) -> list[ProducedSchema]:
    """Each reader is imported only if it is needed: their libraries are slow to load."""
    schemas = [read_migrations(path, inputs) for path in inputs.migrations]
    for url in inputs.databases:
        from seawall.producers.databases.reading import read_database

        schemas.append(read_database(url))
    for kind, paths in inputs.messages.items():
        from seawall.producers.messages.reading import read_messages

        schemas.append(read_messages(paths, kind))
    schemas += map(_read_data, inputs.data)
    return schemas


def read_migrations(path: Path, inputs: Inputs) -> ProducedSchema:
    from seawall.producers.contract_types import translated_type
    from seawall.producers.migrations.code_files import unverified_code
    from seawall.producers.migrations.left_out import left_out_changes
    from seawall.producers.migrations.reading import dialect_named, read_history, stated_dialect
    from seawall.producers.migrations.tokens import DIALECTS
    from seawall.producers.replay.replaying import replay

    dialect = dialect_named(inputs.dialect) if inputs.dialect else stated_dialect(path)
    if dialect is None:
        raise InputError(f"{shown_path(path)} does not say its dialect. Add --dialect {'|'.join(DIALECTS)}.")
    history = read_history(path, dialect, inputs.placeholders)
    schema = replay(history.statements, dialect)
    unverified = (*schema.unverified, *unverified_code(history.code_files, schema))
    waived = tuple(_waived(entry, inputs.waivers) for entry in unverified)
    left_out = tuple(left_out_changes(path, history.statements)) if inputs.against else ()
    return replace(
        schema, unverified=waived, left_out=left_out, translated=partial(translated_type, dialect=dialect)
    )


def _waived(entry: Unverified, waivers: Mapping[str, str]) -> Unverified:
    names = (f"/{entry.place.path}", f"/{entry.place.path}:{entry.place.line}")
    reasons = (why for key, why in waivers.items() for name in names if name.endswith(f"/{key}"))
    return entry if entry.waiver else replace(entry, waiver=next(reasons, None))


def _read_data(location: str) -> ProducedSchema:
    if location.lower().startswith("iceberg+"):
        from seawall.producers.iceberg import read_iceberg

        return read_iceberg(location)
    if "://" in location:
        raise InputError(
            "--data takes a local file or folder, or iceberg+https://HOST/NAMESPACE.TABLE. "
            "Download the files first. A database's URL goes with --database."
        )
    from seawall.producers.data.reading import read_data

    return read_data(Path(location))
