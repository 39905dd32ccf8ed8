"""Saving what a command changed in contract files, and showing it."""

import difflib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from seawall.cli import options
from seawall.cli.contract_options import Workspace
from seawall.cli.contracts.sync_command import sync_saved
from seawall.cli.output import emit
from seawall.contracts.binding import bind
from seawall.contracts.completeness import incompleteness
from seawall.contracts.loading import Loaded
from seawall.contracts.spellings.values import BadValue, read_value
from seawall.contracts.type_names import unknown_types
from seawall.core.definitions import Change
from seawall.core.errors import InputError
from seawall.core.files import decode, read_file, shown_path, write_files
from seawall.core.problems import raise_errors
from seawall.wording.phrases import printable

SourceArgument = Annotated[
    str, typer.Argument(metavar="SOURCE", help="A source id, its table's name or its file.")
]


def decision(reason: str | None, by: str | None) -> Change:
    return Change(
        date=options.now().date().isoformat(),
        reason=(reason or "").strip() or None,
        by=options.actor(by).strip(),
    )


def flag_value(flag: str, kind: str, text: str) -> str:
    try:
        return str(read_value(kind, text))
    except BadValue as bad:
        raise InputError(f"{flag} {bad.cause}. {bad.fix}") from None


def sunset_date(text: str) -> str:
    day, today = flag_value("--sunset", "date", text), options.now().date().isoformat()
    if day < today:
        raise InputError(f"--sunset is {day}, which has passed. Give {today} or a later date.")
    return day


def save(
    workspace: Workspace, contents: Mapping[Path, bytes], outcome: Sequence[str], *, dry_run: bool
) -> None:
    """Nothing is written unless the files would still load and sync together."""
    texts = {shown_path(path): decode(content, str(path)).text for path, content in contents.items()}
    outcome_lines = [*outcome, *_check_together(workspace, texts)]
    diffs = [line for name, text in texts.items() for line in _diff(name, text)]
    if dry_run:
        outcome_lines.append("This was a dry run: nothing was written.")
    else:
        write_files(contents)
        if workspace.project:
            outcome_lines.append(sync_saved(workspace))
    emit("".join(printable(line) + "\n" for line in [*diffs, "", *outcome_lines]))


def _check_together(workspace: Workspace, texts: Mapping[str, str]) -> list[str]:
    """Returns a line for each other object of an ODCS contract that went along."""
    edited = Loaded()
    for name, text in texts.items():
        edited.add_text(text, name)
    untouched = [d for d in workspace.loaded.definitions if d.place.path not in texts]
    problems = [problem for problem in edited.problems if problem.code != "duplicate-key"]
    dbt_sources = workspace.loaded.dbt_sources if workspace.project else None
    sources = bind([*untouched, *edited.definitions], dbt_sources, problems)
    live = (d for source in sources.values() for d in source.live_contracts if d.spelling != "dbt")
    problems += [problem for contract in live for problem in unknown_types(contract) if workspace.project]
    olds = [d for d in workspace.loaded.definitions if d.place.path in texts]
    followers = [
        (old, new)
        for old, new in zip(olds, edited.definitions, strict=False)
        if old.changes == new.changes
        and (old.contract_version, old.status) != (new.contract_version, new.status)
    ]
    registries = {id(d): source.registry for source in sources.values() for d in source.definitions}
    for old, new in followers:
        problems += incompleteness(new, registries.get(id(new))) if new.is_live and not old.is_live else []
    try:
        raise_errors(problems)
    except InputError as error:
        raise InputError(
            f"Nothing was changed, because the result would have these faults:\n{error}"
        ) from None
    return [
        f"{new.source} is in the same ODCS contract, and is now {new.contract_version} ({new.status})."
        for _, new in followers
    ]


def _diff(name: str, text: str) -> list[str]:
    before = read_file(Path(name)).text if Path(name).exists() else ""
    return list(difflib.unified_diff(before.splitlines(), text.splitlines(), name, name, n=2, lineterm=""))
