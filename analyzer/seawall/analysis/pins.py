"""A dbt project's pins: those that its files declare, and those that the record has seen."""

from datetime import date, datetime
from typing import NamedTuple, TypedDict

from seawall.analysis.backfill.manifest import read_manifest
from seawall.contracts.dbt_project import DbtProject
from seawall.contracts.pins.declared import Pin, ProjectPins, project_pins, team_of
from seawall.core.errors import InputError, did_you_mean
from seawall.core.files import read_file, shown_path
from seawall.core.problems import Place, UnreadableFile
from seawall.core.versions import version_numbers
from seawall.lineage.artifacts import Node
from seawall.warehouse.record import Record

_PIN_TAG = "seawall_pin:"


class SeenPin(TypedDict):
    consumer_team: str
    pinned_in: str
    first_seen: datetime | None
    last_seen: datetime | None


class PinnedVersion(NamedTuple):
    contract_name: str
    contract_version: str
    status: str
    teams: list[str]
    first_seen: datetime | None
    last_seen: datetime | None
    sunset_date: str | None
    days_to_sunset: int | None
    pins: list[SeenPin]


def declared_pins(project: DbtProject | None) -> ProjectPins:
    """A pin that goes through a var or a macro comes from dbt's last manifest, if its model is unchanged."""
    if project is None:
        return ProjectPins()
    found = project_pins(project)
    spelled_out = {(pin.place.path, pin.source_id, pin.major) for pin in found.pins}
    for node in read_manifest(project).nodes.values():
        tags = [tag.removeprefix(_PIN_TAG) for tag in node.get("tags", []) if tag.startswith(_PIN_TAG)]
        if not tags or not (path := _path_if_unchanged(project, node)):
            continue
        found.doubts = [doubt for doubt in found.doubts if not doubt[1].startswith(f"{path}:")]
        team = team_of(node["name"], [node, node.get("config")])
        for source_id, _, version in (tag.rpartition("=") for tag in dict.fromkeys(tags)):
            pin = Pin(source_id, team, version, "model", Place(path), node["name"])
            found.pins += [pin] if (path, source_id, pin.major) not in spelled_out else []
    return found


def _path_if_unchanged(project: DbtProject, node: Node) -> str | None:
    file = project.root / node["original_file_path"]
    try:
        text = read_file(file).text
    except UnreadableFile:
        return None
    return shown_path(file) if node["raw_code"].replace("\r\n", "\n").strip() in text else None


def pinned_versions(record: Record, source: str | None, today: date) -> list[PinnedVersion]:
    """Each version that is pinned, and each deprecated one, so that it shows when the last pin has gone."""
    rows = record.query(f"""
        select contract_name, contract_version, status, sunset_date, consumer_team, pinned_in, first_seen,
            last_seen
        from {record.view("pins")}
        union all
        select source_id, contract_version, status, sunset_date, null, null, null, null
        from {record.view("contracts")}
        where is_live and status = 'deprecated'
    """)
    wanted = None if source is None else _source_ids(record, source)
    versions: dict[tuple[str, str, str, str | None], list[SeenPin]] = {}
    for name, version, status, sunset, team, pinned_in, first, last in rows:
        if wanted is None or name in wanted:
            pins = versions.setdefault((name, version, status, sunset), [])
            if team is not None:
                pins.append(
                    SeenPin(consumer_team=team, pinned_in=pinned_in, first_seen=first, last_seen=last)
                )
    found = [
        PinnedVersion(
            contract_name=name,
            contract_version=version,
            status=status,
            teams=sorted((pin["consumer_team"] for pin in pins), key=str.lower),
            first_seen=min(filter(None, (pin["first_seen"] for pin in pins)), default=None),
            last_seen=max(filter(None, (pin["last_seen"] for pin in pins)), default=None),
            sunset_date=sunset,
            days_to_sunset=_days_until(sunset, today),
            pins=sorted(pins, key=lambda pin: pin["consumer_team"].lower()),
        )
        for (name, version, status, sunset), pins in versions.items()
    ]
    return sorted(found, key=lambda pinned: (pinned.contract_name, version_numbers(pinned.contract_version)))


def _source_ids(record: Record, name: str) -> set[str]:
    known = [
        source_id for (source_id,) in record.query(f"select source_id from {record.view('source_registry')}")
    ]
    if matches := {source_id for source_id in known if f".{source_id}".lower().endswith(f".{name}".lower())}:
        return matches
    raise InputError(f"No watched source is called '{name}'.{did_you_mean(name, known)}")


def _days_until(sunset: str | None, today: date) -> int | None:
    try:
        return (date.fromisoformat((sunset or "")[:10]) - today).days
    except ValueError:
        return None
