"""The flags that commands share."""

import getpass
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer

from seawall.cli.output import tell
from seawall.cli.progress import working
from seawall.core.clock import MAX_DAYS, current_time
from seawall.core.errors import InputError
from seawall.core.events import TIERS
from seawall.warehouse.adapter import adapter_of
from seawall.warehouse.base import Warehouse
from seawall.warehouse.connect import connect
from seawall.warehouse.profiles import load_target
from seawall.warehouse.record import Record, find_record
from seawall.warehouse.target import Target
from seawall.wording.phrases import command_line

ROWS_FOR_PEOPLE = 50


class Format(str, Enum):
    table = "table"
    json = "json"
    markdown = "markdown"
    csv = "csv"

    @property
    def is_for_people(self) -> bool:
        return self in (Format.table, Format.markdown)


def format_option() -> Any:
    """For a command's own set of formats."""
    return typer.Option("--format", "-f", case_sensitive=False, help="How to print it.")


def tiers_option(more_help: str = "") -> Any:
    return typer.Option(
        "--tiers", "--tier", metavar="LIST", help=f"Only these tiers, such as 1,2, or all.{more_help}"
    )


FormatOption = Annotated[Format, format_option()]
LimitOption = Annotated[
    int | None,
    typer.Option(
        min=0,
        max=10**9,
        metavar="N",
        help=f"Show at most N; 0 for all. By default {ROWS_FOR_PEOPLE} as a table or Markdown, else all.",
    ),
]
DaysOption = Annotated[int, typer.Option(min=1, max=MAX_DAYS, metavar="N", help="Look back N days.")]
TiersOption = Annotated[str, tiers_option()]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show what it would do, and do nothing.")]
ReasonOption = Annotated[
    str | None, typer.Option("--reason", "--note", metavar="TEXT", help="Why, for the record.")
]
ByOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Who is acting. By default SEAWALL_USER, else your login.")
]
RenameOption = Annotated[
    list[str] | None, typer.Option(metavar="OLD=NEW", help="A column's old and new name. May be repeated.")
]
AgainstOption = Annotated[
    str | None,
    typer.Option(metavar="REF", help="Compare with the contracts at this git branch, tag or commit."),
]
AlertConfigOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The alert settings. By default seawall.yml in the dbt project."),
]
ProjectDirOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The dbt project. By default this folder or one above it.")
]
ProfilesDirOption = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder of profiles.yml.")]
ProfileOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The dbt profile, if not the project's.")
]
TargetOption = Annotated[str | None, typer.Option("--target", "-t", metavar="NAME", help="The dbt target.")]


@dataclass(frozen=True)
class ProjectFlags:
    """A command gets these four flags by taking `*, flags: ProjectFlags`."""

    project_dir: ProjectDirOption = None
    profiles_dir: ProfilesDirOption = None
    profile: ProfileOption = None
    target: TargetOption = None

    def load_target(self) -> Target:
        return load_target(self.project_dir, self.profiles_dir, self.profile, self.target)

    @contextmanager
    def connect(self, *, writable: bool = False) -> Iterator[Warehouse]:
        target = self.load_target()
        adapter = adapter_of(target)
        with ExitStack() as connection:
            with nullcontext() if adapter.login_uses_terminal else working(adapter.connecting(target)):
                warehouse = connection.enter_context(connect(target, writable=writable))
            yield warehouse

    @contextmanager
    def open_record(self, *, writable: bool = False) -> Iterator[Record]:
        """Print results after leaving this block: a slow pager must not keep dbt out of a database file."""
        with self.connect(writable=writable) as warehouse, working("Reading the record"):
            record, target = find_record(warehouse), warehouse.target
            if record.target_name != target.name:
                tell(
                    f"Note: using the record last written by target '{record.target_name}', "
                    f"which has the same database and schema as '{target.name}'."
                )
            yield record

    @property
    def words(self) -> list[str]:
        """The flags that were given, which dbt spells the same way."""
        return [
            word
            for key, value in vars(self).items()
            if value is not None
            for word in (f"--{key.replace('_', '-')}", str(value))
        ]

    def command(self, name: str, *arguments: str, subject: str | None = None) -> str:
        """A command line that reaches the same record, safe to paste into a shell."""
        return command_line(name, *arguments, subject=subject, flags=self.words)


@dataclass(frozen=True)
class OfflineFlags:
    """For a command that needs no warehouse. It takes all four, so that a script can pass them everywhere."""

    project_dir: ProjectDirOption = None
    profiles_dir: Annotated[Path | None, typer.Option(hidden=True)] = None
    profile: Annotated[str | None, typer.Option(hidden=True)] = None
    target: Annotated[str | None, typer.Option("--target", "-t", hidden=True)] = None


def actor(by: str | None) -> str:
    try:
        return (by or "").strip() or os.environ.get("SEAWALL_USER", "").strip() or getpass.getuser()
    except (KeyError, OSError):
        raise InputError("This process has no user name to record. Pass --by, or set SEAWALL_USER.") from None


def now() -> datetime:
    return current_time(os.environ.get("SEAWALL_NOW"))


def row_limit(limit: int | None, output: Format) -> int | None:
    if limit is None:
        return ROWS_FOR_PEOPLE if output.is_for_people else None
    return limit or None


def parse_tiers(text: str) -> list[int]:
    words = text.lower().replace(",", " ").split()
    if words == ["all"]:
        return list(TIERS)
    if not words or not set(words) <= {"1", "2", "3"}:
        raise InputError(f"--tiers is '{text}', but the tiers are 1, 2 and 3. Write it like --tiers 1,2.")
    return sorted(set(map(int, words)))


def parse_renames(pairs: list[str] | None) -> dict[str, str]:
    renames: dict[str, str] = {}
    for pair in pairs or ():
        old, _, new = (part.strip() for part in pair.partition("="))
        if not old or not new:
            raise InputError(f"--rename is '{pair}'. Write it like --rename old_name=new_name.")
        if renames.setdefault(old, new) != new:
            raise InputError(f"--rename gives '{old}' two new names. Keep one.")
    return renames
