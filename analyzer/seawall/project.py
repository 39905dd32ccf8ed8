"""The Python API: a dbt project's record, for orchestrators and notebooks."""

import os
from collections.abc import Iterable
from datetime import date, datetime, time
from pathlib import Path
from typing import get_args

from seawall.contracts.comparison import Violation
from seawall.core.clock import MAX_DAYS, in_utc, utc_now
from seawall.core.errors import CouldNotCheck, InputError, did_you_mean
from seawall.core.events import TIERS, Event, SourceStatus
from seawall.core.rules import ChangeClass
from seawall.digest.digest import DEFAULT_DAYS, DEFAULT_TIERS, Digest, build_digest
from seawall.record.access import RecordAccess
from seawall.record.events import ChangeType, StatusFilter, event_filter, read_event, read_event_page
from seawall.record.status import read_status, read_statuses
from seawall.record.violations import ContractReport, report_contracts


def open_project(
    project_dir: str | os.PathLike[str] | None = None,
    *,
    profiles_dir: str | os.PathLike[str] | None = None,
    profile: str | None = None,
    target: str | None = None,
) -> "Project":
    """Reads the project's profile, and connects to nothing yet.

    Each argument falls back on its `DBT_*` variable, and then on dbt's default. Before that default,
    `target` falls back on the one in `seawall_targets`, if there is just one.
    """
    folders = _folder("project_dir", project_dir), _folder("profiles_dir", profiles_dir)
    return Project(RecordAccess(*folders, _text("profile", profile), _text("target", target)))


class Project:
    """Made by `open_project`. Each call connects, reads and disconnects. Every time is UTC, with no zone."""

    def __init__(self, access: RecordAccess) -> None:
        self._access = access
        self.name: str = access.target.project_name
        self.target: str = access.target.name
        self.directory: Path = access.project_dir

    def __repr__(self) -> str:
        return f"<seawall.Project {self.name}, target {self.target}, in {self.directory}>"

    def digest(self, *, days: int = DEFAULT_DAYS, tiers: int | Iterable[int] = DEFAULT_TIERS) -> Digest:
        """What `seawall digest` reports. `contracts.unchecked` lists what could not be checked."""
        _require_number("days", days, MAX_DAYS)
        chosen = _tiers(tiers)
        with self._access.open() as record:
            return build_digest(record, utc_now(), days, chosen)

    def violations(self, source: str | None = None, *, schema_only: bool = False) -> list[Violation]:
        """Where the live tables break their contracts, and the gates that fail.

        It raises rather than return a list that may be short. `contract_report` gives a partial answer.
        """
        report = self.contract_report(source, schema_only=schema_only)
        fix = "Project.contract_report() returns it all, with the violations that were found."
        if problems := report.problems:
            raise InputError(f"{problems[0]}{_and_more(len(problems))} {fix}")
        if unchecked := report.unchecked:
            source_id, _, reason = unchecked[0]
            raise CouldNotCheck(f"Could not check {source_id}: {reason}.{_and_more(len(unchecked))} {fix}")
        return report.violations

    def contract_report(self, source: str | None = None, *, schema_only: bool = False) -> ContractReport:
        """The `violations`, with the tables that went `unchecked` and the `problems` of the registry."""
        source = _text("source", source)
        with self._access.open() as record:
            return report_contracts(record, source, schema_only=schema_only)

    def events(
        self,
        source: str | None = None,
        *,
        status: StatusFilter | None = None,
        tiers: int | Iterable[int] = TIERS,
        change_type: ChangeType | None = None,
        change_class: ChangeClass | None = None,
        owner: str | None = None,
        since: date | None = None,
        until: date | None = None,
        limit: int | None = None,
    ) -> list[Event]:
        """Newest first: those detected at or after `since`, and before `until`."""
        _require_choice("status", status, get_args(StatusFilter))
        _require_choice("change_type", change_type, get_args(ChangeType))
        _require_choice("change_class", change_class, get_args(ChangeClass))
        if limit is not None:
            _require_number("limit", limit, 10**9)
        source, owner, chosen = _text("source", source), _text("owner", owner), _tiers(tiers)
        start, end = _moment("since", since), _moment("until", until)
        with self._access.open() as record:
            condition = event_filter(
                record,
                tiers=chosen,
                status=status,
                detected_since=start,
                detected_before=end,
                source_id=source,
                change_type=change_type,
                change_class=change_class,
                owner=owner,
            )
            return read_event_page(record, utc_now(), condition, limit).events

    def event(self, event_id: str) -> Event:
        """By its id, or the first characters of it."""
        wanted = _text("event_id", event_id) or ""
        with self._access.open() as record:
            return read_event(record, utc_now(), wanted)

    def sources(self) -> list[SourceStatus]:
        """Every watched source. Those that most need attention come first."""
        with self._access.open() as record:
            return read_statuses(record, utc_now())

    def source(self, source_id: str) -> SourceStatus:
        wanted = _text("source_id", source_id) or ""
        with self._access.open() as record:
            return read_status(record, utc_now(), wanted)


def _and_more(count: int) -> str:
    return f" There {'is' if count == 2 else 'are'} {count - 1:,} more." if count > 1 else ""


def _folder(name: str, value: object) -> Path | None:
    if value is not None and not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} is {value!r}. Pass a folder, as text or a Path.")
    return Path(value) if value else None


def _text(name: str, value: object) -> str | None:
    if value is not None and not isinstance(value, str):
        raise InputError(f"{name} is {value!r}. Pass it as text.")
    return value


def _moment(name: str, value: object) -> datetime | None:
    if isinstance(value, datetime):
        return in_utc(value)
    if isinstance(value, date):
        return datetime.combine(value, time())
    if value is not None:
        raise InputError(f"{name} is {value!r}. Pass a datetime or a date.")
    return None


def _tiers(value: int | Iterable[int]) -> list[int]:
    tiers = list(value) if isinstance(value, Iterable) else [value]
    if not tiers or any(isinstance(tier, bool) or tier not in TIERS for tier in tiers):
        raise InputError(f"tiers is {value!r}, but the tiers are 1, 2 and 3. Pass it like tiers=[1, 2].")
    return sorted(set(map(int, tiers)))


def _require_number(name: str, value: object, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= most:
        raise InputError(f"{name} is {value!r}. Pass a whole number from 1 to {most:,}.")


def _require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        nearest = did_you_mean(str(value), choices)
        raise InputError(f"{name} is {value!r}.{nearest} Choose from: {', '.join(choices)}.")
