"""Who pins which contract version, read from the project's files without dbt. macros/pins/ is dbt's twin."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from seawall.contracts.definitions import Definition
from seawall.contracts.versions import VERSION, major
from seawall.core.errors import Place, UnreadableFile
from seawall.core.files import read_file, shown_path
from seawall.dbt_project.calls import read_calls
from seawall.dbt_project.manifest import Node, last_manifest
from seawall.dbt_project.project import DbtProject
from seawall.yaml.reading import YamlMap, mappings_in, read_documents, yaml_files

_PIN_TAG = "seawall_pin:"


class Pin(NamedTuple):
    source_id: str
    team: str
    version: str
    """As written. It stands for the live version of its major."""
    pinned_in: Literal["contract", "exposure", "model"]
    place: Place
    name: str = ""
    """Of the exposure or the model."""
    columns: tuple[str, ...] = ()

    @property
    def major(self) -> int:
        return major(self.version)

    @property
    def where(self) -> str:
        return f"{self.pinned_in} {self.name}, {self.place}" if self.name else str(self.place)


@dataclass
class ProjectPins:
    pins: list[Pin] = field(default_factory=list)
    doubts: list[tuple[str | None, str]] = field(default_factory=list)
    """What may be a pin and could not be read: its source id, if that is known, and a sentence."""


def contract_pins(source_id: str, definitions: Iterable[Definition]) -> list[Pin]:
    return [
        Pin(source_id, c.name, c.version, "contract", c.place_of("version"), columns=c.columns)
        for definition in definitions
        for c in definition.consumers
        if c.version
    ]


def declared_pins(project: DbtProject | None) -> ProjectPins:
    """A pin that goes through a var or a macro comes from dbt's last manifest, if its model is unchanged."""
    if project is None:
        return ProjectPins()
    found = _spelled_out_pins(project)
    spelled_out = {(pin.place.path, pin.source_id, pin.major) for pin in found.pins}
    for node in last_manifest(project).models:
        tags = [tag.removeprefix(_PIN_TAG) for tag in node.get("tags", []) if tag.startswith(_PIN_TAG)]
        if not tags or not (path := _path_if_unchanged(project, node)):
            continue
        found.doubts = [doubt for doubt in found.doubts if not doubt[1].startswith(f"{path}:")]
        team = _team_of(node["name"], [node, node.get("config")])
        for source_id, _, version in (tag.rpartition("=") for tag in dict.fromkeys(tags)):
            pin = Pin(source_id, team, version, "model", Place(path), node["name"])
            found.pins += [pin] if (path, source_id, pin.major) not in spelled_out else []
    return found


def _spelled_out_pins(project: DbtProject) -> ProjectPins:
    """Those of exposures, and of the calls that models and snapshots spell out."""
    found = ProjectPins()
    for package in (project, *project.packages()):
        folders = [folder for folder in dict.fromkeys(package.model_folders()) if folder.is_dir()]
        properties: dict[str, YamlMap] = {}
        for _, file, text in _texts(folders, (".yml", ".yaml"), found):
            try:
                documents = list(read_documents(text, shown_path(file), []))
            except UnreadableFile as error:
                found.doubts += [(None, str(error.problem))] if "pins" in text else []
                continue
            for document in mappings_in(documents):
                nodes = mappings_in(document.get("models")) + mappings_in(document.get("snapshots"))
                properties |= {str(node.get("name")): node for node in nodes}
                for exposure in mappings_in(document.get("exposures")):
                    _add_exposure(found, exposure)
        for folder, file, text in _texts(folders, (".sql",), found):
            if "seawall" in text:
                inherited = package.configs(
                    "models", package.name, *file.relative_to(folder).with_suffix("").parts
                )
                written: dict[str, Any] = properties.get(file.stem) or {}
                _add_model(found, file, text, [*inherited, written, written.get("config")])
    return found


def _team_of(name: str, configs: Iterable[Any]) -> str:
    """A model's group, else the owner in its meta, else its name. Later configs override earlier ones."""
    groups = [_setting(config, "group") for config in configs if isinstance(config, dict)]
    owners = [_setting(_setting(config, "meta"), "owner") for config in configs if isinstance(config, dict)]
    owners = [owner.get("name") if isinstance(owner, dict) else owner for owner in owners]
    return next((str(team) for team in (*reversed(groups), *reversed(owners)) if team), name)


def _add_model(found: ProjectPins, file: Path, text: str, configs: list[Any]) -> None:
    code = read_calls(text)
    configs = [*configs, *code.configs]
    if not code.sources or not _is_enabled(configs):
        return
    for call in code.sources:
        place = Place(shown_path(file), call.line)
        if call.source_id and call.version and VERSION.fullmatch(call.version):
            team = _team_of(file.stem, configs)
            found.pins.append(Pin(call.source_id, team, call.version, "model", place, file.stem))
        else:
            found.doubts.append(
                (call.source_id, f"{place}: only dbt can work out this pin. Run `dbt parse`.")
            )


def _add_exposure(found: ProjectPins, exposure: YamlMap) -> None:
    name, config = str(exposure.get("name")), exposure.get("config")
    metas = (_setting(config, "meta"), exposure.get("meta"))
    pins = next(filter(None, (_setting(_setting(meta, "seawall"), "pins") for meta in metas)), None)
    if pins is None or not _is_enabled([config]):
        return
    fix = "Write it like pins: {billing.invoices: 1}."
    if not isinstance(pins, YamlMap):
        found.doubts.append((None, f"{exposure.place}: the pins of exposure {name} are no mapping. {fix}"))
        return
    team = str(_setting(exposure.get("owner"), "name") or name)
    for source_id in pins:
        place, version = pins.places[source_id], str(pins.written.get(source_id, pins[source_id])).strip()
        if VERSION.fullmatch(version):
            found.pins.append(Pin(source_id, team, version, "exposure", place, name))
        else:
            found.doubts.append((source_id, f"{place}: the pin of exposure {name} is '{version}'. {fix}"))


def _texts(
    folders: list[Path], suffixes: tuple[str, ...], found: ProjectPins
) -> Iterator[tuple[Path, Path, str]]:
    for folder in folders:
        for file in yaml_files(folder, suffixes):
            try:
                yield folder, file, read_file(file, shown_path(file)).text
            except UnreadableFile as error:
                found.doubts.append((None, str(error.problem)))


def _is_enabled(configs: list[Any]) -> bool:
    said = [value for config in configs if (value := _setting(config, "enabled")) is not None]
    return not said or str(said[-1]).lower() != "false"


def _setting(config: Any, name: str) -> Any:
    return config.get(f"+{name}", config.get(name)) if isinstance(config, dict) else None


def _path_if_unchanged(project: DbtProject, node: Node) -> str | None:
    file = project.root / node["original_file_path"]
    try:
        text = read_file(file).text
    except UnreadableFile:
        return None
    return shown_path(file) if node["raw_code"].replace("\r\n", "\n").strip() in text else None
