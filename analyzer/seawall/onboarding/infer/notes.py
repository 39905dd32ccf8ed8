"""What people have written about a table, and which of its columns that makes personal."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from seawall.contracts.definitions import shown_fields
from seawall.contracts.source_tables import SourceTable, with_config
from seawall.core.tables import (
    Column,
    with_nested_fields,
)
from seawall.onboarding.infer.column_names import looks_personal, words
from seawall.yaml.reading import mapping_at, mappings_in

_SENSITIVE = re.compile(
    r"\b(?:pii|phi|pci|gdpr|personal|sensitive|sensitivity|confidential|restricted|secret|private|masked|masking)\b"
)

_HARMLESS = re.compile(r"(?:false|no|off|none|public|internal|low|(?:no|non|not) .*)?")


@dataclass(frozen=True)
class Notes:
    """What people have written about a table. Column names are in lower case."""

    description: str | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)
    sensitive_columns: Collection[str] = ()
    is_sensitive: bool = False
    shown_columns: Mapping[str, str] = field(default_factory=dict)
    """Those that are themselves marked `public` or `internal`, each with its mark."""


def personal_columns(source_id: str, columns: Sequence[Column], dialect: str, notes: Notes) -> set[str]:
    """Those that can be told without the data. A struct is personal if a field of it is."""
    return {
        column.name
        for column in columns
        for part in with_nested_fields([column], dialect)
        if column.name.lower() not in notes.shown_columns
        and (
            notes.is_sensitive
            or part.name.lower() in notes.sensitive_columns
            or looks_personal(part.name, source_id)
        )
    }


def _is_marked(levels: list[dict[str, Any]]) -> bool:
    return any(any(_marks([level.get(key) for key in ("tags", "meta")])) for level in levels)


def _marks(value: Any) -> Iterator[bool]:
    """A tag such as `pii`, or a key such as `contains_pii: true` or `classification: confidential`."""
    if isinstance(value, dict):
        for key, item in value.items():
            if _SENSITIVE.search(words(str(key))):
                yield _says_sensitive(item)
            elif isinstance(item, dict) or re.search("class|tag|privacy|categor|policy_", str(key).lower()):
                yield from _marks(item)
    elif isinstance(value, list):
        for item in value:
            yield from _marks(item)
    elif isinstance(value, str):
        yield bool(_SENSITIVE.search(words(value))) and _says_sensitive(value)


def _says_sensitive(value: Any) -> bool:
    return bool(value) and not (isinstance(value, str) and words(value) and _HARMLESS.fullmatch(words(value)))


def notes_of(table: SourceTable) -> Notes:
    dbt, definitions = table.source.dbt, table.source.definitions
    listed = mappings_in(dbt.table.get("columns")) if dbt else []
    columns = {str(column.text("name")).strip('"').lower(): column for column in listed}
    texts = {name: table.text(column.text("description")) for name, column in columns.items()}
    marked = {name for name, column in columns.items() if _is_marked(with_config(column))}
    fields = [item for definition in definitions for item in definition.field_paths()]
    marked |= {path.lower() for path, field in fields if _says_sensitive(field.sensitivity)}
    said = [(path, field.sensitivity) for path, field in fields]
    for name, column in columns.items():
        metas = (mapping_at(layer, "meta", "seawall") for layer in with_config(column))
        said += [(name, meta.get("sensitivity")) for meta in metas]
    return Notes(
        description=table.text(dbt.table.text("description")) if dbt else None,
        descriptions={name: text for name, text in texts.items() if text},
        sensitive_columns=marked,
        shown_columns={name: mark for name, mark in shown_fields(said).items() if name not in marked},
        is_sensitive=_is_marked(table.levels) or any(_says_sensitive(d.sensitivity) for d in definitions),
    )
