"""`seawall consumers --pins`"""

from collections.abc import Iterator
from datetime import datetime

from seawall.analysis.pins import PinnedVersion, pinned_versions
from seawall.cli import options
from seawall.cli.document import Block, Heading, Line, Table
from seawall.cli.options import Format, ProjectFlags
from seawall.cli.results import print_result
from seawall.wording.phrases import counted, moment

_HEADER = PinnedVersion._fields[:-1]


def print_pins(flags: ProjectFlags, source: str | None, output: Format) -> None:
    with flags.open_record() as record:
        versions = pinned_versions(record, source, options.now().date())
    rows = [version[:-1] for version in versions]
    print_result(output, _report(versions), _HEADER, rows, {"versions": versions})


def _report(versions: list[PinnedVersion]) -> Iterator[Block]:
    for version in versions:
        yield Heading(f"{version.contract_name} {version.contract_version}: {_standing(version)}")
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


def _standing(version: PinnedVersion) -> str:
    status, days = version.status.replace("_", " "), version.days_to_sunset
    if days is None:
        return "no such version" if status == "unknown" else status
    when = f"in {counted(days, 'day')}" if days > 0 else f"{counted(-days, 'day')} ago" if days else "today"
    return f"{status}, sunset {when} ({version.sunset_date})"


def _seen(at: datetime | None) -> str:
    # A query log may show a read without its time.
    return moment(at) if at else "unknown"
