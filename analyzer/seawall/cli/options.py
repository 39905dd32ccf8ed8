"""The flags that commands share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from seawall.cli.output import tell
from seawall.core.clock import current_time
from seawall.core.errors import InputError
from seawall.warehouse.connect import connect
from seawall.warehouse.profiles import load_target
from seawall.warehouse.record import Record, find_record
from seawall.wording.phrases import command_line

MAX_DAYS = 36500
ROWS_FOR_PEOPLE = 50


class Format(str, Enum):
    table = "table"
    json = "json"
    markdown = "markdown"
    csv = "csv"

    @property
    def is_for_people(self) -> bool:
        return self in (Format.table, Format.markdown)


FormatOption = Annotated[
    Format, typer.Option("--format", "-f", case_sensitive=False, help="How to print it.")
]
LimitOption = Annotated[
    int | None,
    typer.Option(
        min=0,
        max=10**9,
        metavar="N",
        help=f"Show at most N; 0 for all. By default {ROWS_FOR_PEOPLE} as a table or Markdown, else all.",
    ),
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
    project_dir: Path | None = None
    profiles_dir: Path | None = None
    profile: str | None = None
    target: str | None = None

    @contextmanager
    def open_record(self, *, writable: bool = False) -> Iterator[Record]:
        """Print results after leaving this block: a slow pager must not keep dbt out of a DuckDB file."""
        target = load_target(self.project_dir, self.profiles_dir, self.profile, self.target)
        with connect(target, writable=writable) as warehouse:
            record = find_record(warehouse)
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


def now() -> datetime:
    return current_time(os.environ.get("SEAWALL_NOW"))


def row_limit(limit: int | None, output: Format) -> int | None:
    if limit is None:
        return ROWS_FOR_PEOPLE if output.is_for_people else None
    return limit or None


def parse_tiers(text: str) -> list[int]:
    words = text.lower().replace(",", " ").split()
    if words == ["all"]:
        return [1, 2, 3]
    if not words or not set(words) <= {"1", "2", "3"}:
        raise InputError(f"--tiers is '{text}', but the tiers are 1, 2 and 3. Write it like --tiers 1,2.")
    return sorted(set(map(int, words)))
