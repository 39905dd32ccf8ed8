"""Where a source's table is and what the project says of it, before dbt has ever run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any

from seawall.contracts.binding import BoundSource
from seawall.contracts.sensitivity import shown_fields
from seawall.contracts.yaml_reader import YamlMap, mappings_in
from seawall.core.errors import CouldNotCheck
from seawall.core.schemas import TableAddress
from seawall.onboarding.column_names import words
from seawall.onboarding.drafting import Notes
from seawall.onboarding.project_jinja import CannotRender, ProjectJinja

_SENSITIVE = re.compile(
    r"\b(?:pii|phi|pci|gdpr|personal|sensitive|sensitivity|confidential|restricted|secret|private|masked|masking)\b"
)
_HARMLESS = re.compile(r"(?:false|no|off|none|public|internal|low|(?:no|non|not) .*)?")
_NAME_PART = re.compile(r'"(?:[^"]|"")*"|[^.]+')


@dataclass
class SourceTable:
    source: BoundSource
    jinja: ProjectJinja
    is_from_manifest: bool = False

    @property
    def is_enabled(self) -> bool:
        switches = (self.source.registry.get("enabled"), self._optional(self._setting("enabled")))
        return all(str(switch).strip().lower() not in ("false", "no", "off") for switch in switches)

    @property
    def loaded_at_field(self) -> str | None:
        return self._optional(self._setting("loaded_at_field"))

    def address(self) -> TableAddress:
        """Raises `CouldNotCheck` if only dbt can tell, and has not yet."""
        warehouse, dbt = self.jinja.warehouse, self.source.dbt
        if dbt is None:
            parts = [part.strip() for part in _NAME_PART.findall(self.source.registry["relation"])]
            if len(parts) not in (2, 3):
                raise CouldNotCheck("its `relation` is not schema.table or database.schema.table")
            return TableAddress(*[warehouse.database, *(self._stored(part, False) for part in parts)][-3:])
        written = {
            "database": dbt.table.text("database") or dbt.source.text("database"),
            "schema": dbt.source.text("schema") or dbt.source.text("name"),
            "identifier": dbt.table.text("identifier") or dbt.table.text("name"),
        }
        try:
            names = {key: self.jinja.render(value, self._package) for key, value in written.items()}
            location = self._external_location(names)
        except CannotRender as reason:
            if (node := self.jinja.in_manifest(self.source.source_id)) is None:
                raise CouldNotCheck(
                    f"{dbt.table.place}: {reason}. Run `dbt parse` with this target and your usual --vars, "
                    "and the table's name is taken from target/manifest.json"
                ) from None
            self.is_from_manifest = True
            names = {key: node.get(key) for key in written}
            location = node.get("relation_name") if self._is_file else None
        quoting = _mapping(dbt.source.get("quoting")) | _mapping(dbt.table.get("quoting"))
        is_quoted = not warehouse.adapter.folds_to_upper_case
        database, schema, identifier = (
            self._stored(str(name or warehouse.database), quoting.get(key, is_quoted))
            for key, name in names.items()
        )
        return TableAddress(
            database if names["database"] else warehouse.database, schema, identifier, location
        )

    def notes(self) -> Notes:
        dbt, definitions = self.source.dbt, self.source.definitions
        listed = mappings_in(dbt.table.get("columns")) if dbt else []
        columns = {str(column.text("name")).strip('"').lower(): column for column in listed}
        texts = {name: self._optional(column.text("description")) for name, column in columns.items()}
        marked = {name for name, column in columns.items() if _is_marked(_layers(column))}
        fields = [item for definition in definitions for item in definition.field_paths()]
        marked |= {path.lower() for path, field in fields if _says_sensitive(field.sensitivity)}
        said = [(path, field.sensitivity) for path, field in fields]
        for name, column in columns.items():
            metas = (_mapping(_mapping(layer.get("meta")).get("seawall")) for layer in _layers(column))
            said += [(name, meta.get("sensitivity")) for meta in metas]
        return Notes(
            description=self._optional(dbt.table.text("description")) if dbt else None,
            descriptions={name: text for name, text in texts.items() if text},
            sensitive_columns=marked,
            shown_columns={name: mark for name, mark in shown_fields(said).items() if name not in marked},
            is_sensitive=_is_marked(self._levels) or any(_says_sensitive(d.sensitivity) for d in definitions),
        )

    @cached_property
    def _package(self) -> str:
        file = Path(self.source.dbt.table.place.path if self.source.dbt else "").resolve()
        owners = [package for package in self.jinja.packages if file.is_relative_to(package.root.resolve())]
        return str((owners or [self.jinja.project])[0].settings.get("name"))

    @cached_property
    def _levels(self) -> list[dict[str, Any]]:
        """Every place that configures the source, the one that wins last."""
        if (dbt := self.source.dbt) is None:
            return []
        levels = [_mapping(self.jinja.project.settings.get("sources"))]
        for name in (self._package, dbt.source.text("name"), dbt.table.text("name")):
            levels.append(_mapping(levels[-1].get(name)))
        in_project = [{str(key).lstrip("+"): value for key, value in level.items()} for level in levels]
        return [*in_project, *_layers(dbt.source), *_layers(dbt.table)]

    def _setting(self, name: str) -> Any:
        return next((level[name] for level in reversed(self._levels) if name in level), None)

    def _optional(self, value: Any) -> str | None:
        try:
            return None if value is None else str(self.jinja.render(value, self._package)).strip() or None
        except CannotRender:
            return None

    @cached_property
    def _file_settings(self) -> dict[str, Any]:
        """dbt's adapter reads both `meta` and the configs that dbt does not know."""
        dbt = self.source.dbt
        configs = [_mapping(node.get("config")) for node in (dbt.source, dbt.table)] if dbt else []
        levels = [*(_mapping(level.get("meta")) for level in self._levels), *configs]
        return {key: value for level in levels for key, value in level.items()}

    @property
    def _is_file(self) -> bool:
        return (
            self.jinja.warehouse.adapter.reads_external_location
            and "external_location" in self._file_settings
        )

    def _external_location(self, names: dict[str, Any]) -> str | None:
        if not self._is_file or self.source.dbt is None:
            return None
        values = names | {"name": self.source.dbt.table.text("name")}
        values |= {key: self.jinja.render(value, self._package) for key, value in self._file_settings.items()}
        pattern, style = str(values["external_location"]), values.get("formatter")
        try:
            if style == "template":
                location = Template(pattern).substitute(values)
            else:
                location = pattern % values if style == "oldstyle" else pattern.format_map(values)
        except (LookupError, ValueError, TypeError, AttributeError) as error:
            raise CannotRender(f"its external_location cannot be filled in ({error})") from None
        is_sql = "(" in location or location.startswith("'")
        return location if is_sql else self.jinja.warehouse.literal(location)

    def _stored(self, name: str, is_quoted: Any) -> str:
        if len(name) > 1 and name[0] == name[-1] == '"':
            return name[1:-1].replace('""', '"')
        if str(is_quoted).lower() == "true":
            return name
        return name.upper() if self.jinja.warehouse.adapter.folds_to_upper_case else name.lower()


def _mapping(value: Any) -> dict[str, Any]:
    return dict(value) if isinstance(value, dict) else {}


def _layers(node: YamlMap) -> list[dict[str, Any]]:
    return [node, _mapping(node.get("config"))]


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
