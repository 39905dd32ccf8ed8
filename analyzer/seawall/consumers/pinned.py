"""`seawall consumers --pins`: the pins that the record has seen."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple, TypedDict

from seawall.contracts.versions import version_numbers
from seawall.core.clock import utc_now
from seawall.core.errors import InputError, did_you_mean
from seawall.core.phrases import counted, moment, sources_named
from seawall.terminal.document import Block, Heading, Line, Table, print_result
from seawall.terminal.options import Format, ProjectFlags
from seawall.warehouse.record import Record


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


def _source_ids(record: Record, name: str) -> list[str]:
    known = [
        source_id for (source_id,) in record.query(f"select source_id from {record.view('source_registry')}")
    ]
    if matches := sources_named(name, known):
        return matches
    raise InputError(f"No watched source is called '{name}'.{did_you_mean(name, known)}")


def _days_until(sunset: str | None, today: date) -> int | None:
    try:
        return (date.fromisoformat((sunset or "")[:10]) - today).days
    except ValueError:
        return None


def print_pins(flags: ProjectFlags, source: str | None, output: Format) -> None:
    with flags.open_record() as record:
        versions = pinned_versions(record, source, utc_now().date())
    rows = [version[:-1] for version in versions]
    print_result(output, _report(versions), PinnedVersion._fields[:-1], rows, {"versions": versions})


def _report(versions: list[PinnedVersion]) -> Iterator[Block]:
    for version in versions:
        yield Heading(f"{version.contract_name} {version.contract_version}: {_state(version)}")
        if not version.pins:
            yield Line("Nobody pins it.")
            continue
        rows = [
            [pin["consumer_team"], pin["pinned_in"], _seen(pin["first_seen"]), _seen(pin["last_seen"])]
            for pin in version.pins
        ]
        yield Table(["Team", "Pinned in", "First seen", "Last seen"], rows, wrapping=["Team", "Pinned in"])
    if not versions:
        yield Line("The last dbt run saw no pins. To pin a version, give a contract's consumer a `version`.")


def _state(version: PinnedVersion) -> str:
    status, days = version.status.replace("_", " "), version.days_to_sunset
    if days is None:
        return "no such version" if status == "unknown" else status
    when = f"in {counted(days, 'day')}" if days > 0 else f"{counted(-days, 'day')} ago" if days else "today"
    return f"{status}, sunset {when} ({version.sunset_date})"


def _seen(at: datetime | None) -> str:
    # A query log may show a read without its time.
    return moment(at) if at else "unknown"
