"""Saving what a command changed in contract files, and showing it."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from seawall.contracts.binding import bind
from seawall.contracts.definitions import Change, Definition
from seawall.contracts.formats.keys import BadValue, read_value
from seawall.contracts.loading import Loaded
from seawall.contracts.sync import sync_saved, unknown_live_types
from seawall.contracts.workspace import Workspace
from seawall.core.clock import utc_now
from seawall.core.errors import InputError, Problem, raise_errors
from seawall.core.files import decode, read_file, shown_path, write_files
from seawall.terminal.options import ByOption, ContractsOption, DryRunOption, ReasonOption, actor, argument
from seawall.terminal.output import emit_lines

SourceArgument = Annotated[str, argument("SOURCE", "A source id, its table's name or its file.")]


@dataclass(frozen=True)
class EditFlags:
    """The flags of every command that edits a contract."""

    reason: ReasonOption = None
    dry_run: DryRunOption = False
    by: ByOption = None
    contracts: ContractsOption = None

    def decision(self) -> Change:
        today = utc_now().date().isoformat()
        return Change(date=today, reason=(self.reason or "").strip() or None, by=actor(self.by).strip())


def flag_value(flag: str, kind: str, text: str) -> str:
    try:
        return str(read_value(kind, text))
    except BadValue as bad:
        raise InputError(f"{flag} {bad.cause}. {bad.fix}") from None


def sunset_date(text: str) -> str:
    day, today = flag_value("--sunset", "date", text), utc_now().date().isoformat()
    if day < today:
        raise InputError(f"--sunset is {day}, which has passed. Give {today} or a later date.")
    return day


def save(
    workspace: Workspace,
    revisions: Iterable[tuple[Definition, Definition]],
    outcome: Sequence[str],
    *,
    dry_run: bool,
    new_files: Mapping[Path, bytes] | None = None,
) -> None:
    """Nothing is written unless the files would still load and sync together."""
    from seawall.contracts.editing.editor import edited_files

    contents = {**edited_files(revisions), **(new_files or {})}
    texts = {shown_path(path): decode(content, str(path)).text for path, content in contents.items()}
    outcome_lines = [*outcome, *_check_together(workspace, texts)]
    diffs = [line for name, text in texts.items() for line in _diff(name, text)]
    if dry_run:
        outcome_lines.append("This was a dry run: nothing was written.")
    else:
        write_files(contents)
        if workspace.project:
            outcome_lines.append(sync_saved(workspace))
    emit_lines(*diffs, "", *outcome_lines)


def _check_together(workspace: Workspace, texts: Mapping[str, str]) -> list[str]:
    """Returns a line for each other object of an ODCS contract that went along."""
    edited = Loaded()
    for name, text in texts.items():
        edited.add_text(text, name)
    untouched = [d for d in workspace.loaded.definitions if d.place.path not in texts]
    problems = [problem for problem in edited.problems if problem.code != "duplicate-key"]
    dbt_sources = workspace.loaded.dbt_sources if workspace.project else None
    sources = bind([*untouched, *edited.definitions], dbt_sources, problems)
    problems += unknown_live_types(sources.values()) if workspace.project else []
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
    raise_errors(problems, "Nothing was changed, because the result would have these faults:")
    return [
        f"{new.source} is in the same ODCS contract, and is now {new.contract_version} ({new.status})."
        for _, new in followers
    ]


def _diff(name: str, text: str) -> list[str]:
    before = read_file(Path(name)).text if Path(name).exists() else ""
    return list(difflib.unified_diff(before.splitlines(), text.splitlines(), name, name, n=2, lineterm=""))


def incompleteness(contract: Definition, registry: Mapping[str, Any] | None = None) -> list[Problem]:
    """`registry` is the source's merged entry (`BoundSource.registry`), which may name the owner."""
    problems = []
    if not contract.fields:
        message = f"the contract of {contract.source} has no fields"
        fix = "List them, or draft them with `seawall contract infer`."
        problems.append(Problem(contract.place_of("fields"), "no-fields", message, fix))
    type_key = {"odcs": "logicalType", "dbt": "data_type"}.get(contract.format, "type")
    for path, field in contract.field_paths():
        # A type that could not be read is the loader's to report.
        if not field.type and not field.fields and "type" not in field.places:
            problems.append(Problem(field.place, "no-type", f"{path} has no type", f"Add `{type_key}:`."))
    if not (contract.registry.get("owner") or (registry or {}).get("owner")):
        place, key = contract.place_of("source"), "`owner:`"
        if contract.format == "odcs":
            # A team belongs at the top level, beside the version, and not in the object.
            place, key = contract.place_of("contract_version"), "`team:`"
        fix = f"Add {key} beside this key, or name an owner in the source's registry entry."
        problems.append(Problem(place, "no-owner", f"{contract.source} has no owner", fix))
    return problems
