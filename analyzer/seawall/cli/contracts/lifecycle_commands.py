"""`seawall contract review`, `publish`, `deprecate`, `retire` and `draft`"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from seawall.cli import options
from seawall.cli.contract_options import (
    ContractsOption,
    open_workspace,
)
from seawall.cli.contracts.edits import SourceArgument, decision, flag_value, save, sunset_date
from seawall.contracts.binding import find_source
from seawall.core.definitions import Status
from seawall.core.errors import InputError

VersionOption = Annotated[
    str | None,
    typer.Option("--version", metavar="VERSION", help="Which version, where the source has several."),
]


def _command(status: Status, help_text: str) -> Callable[..., None]:
    def command(
        source: SourceArgument,
        sunset: str | None = typer.Option(
            None, metavar="DATE", help="The last day of support.", hidden=status != "deprecated"
        ),
        version: VersionOption = None,
        force: bool = typer.Option(
            False, "--force", help="Retire it even if it is still pinned.", hidden=status != "retired"
        ),
        reason: options.ReasonOption = None,
        by: options.ByOption = None,
        dry_run: options.DryRunOption = False,
        contracts: ContractsOption = None,
        *,
        flags: options.OfflineFlags,
    ) -> None:
        from seawall.cli.contracts.pin_guards import guard_retirement
        from seawall.contracts.editing.editor import edit
        from seawall.contracts.revisions.lifecycle import contract_to_move, moved

        if sunset and status != "deprecated":
            raise InputError("--sunset belongs to `seawall contract deprecate`. Leave it out.")
        if force and status != "retired":
            raise InputError("--force belongs to `seawall contract retire`. Leave it out.")
        workspace = open_workspace(flags.project_dir, contracts).checked()
        bound = find_source(workspace.sources, source)
        old = contract_to_move(bound, status, version and flag_value("--version", "version", version))
        entry, day = replace(decision(reason, by), status=status), sunset and sunset_date(sunset)
        new = moved(bound, old, entry, day)
        if status == "deprecated" and not day:
            raise InputError("A deprecation needs the last day of support. Add --sunset DATE.")
        lines = [f"{bound.source_id} {new.contract_version}: {new.changes[-1].change}."]
        if status == "retired":
            lines += guard_retirement(workspace, bound, old, force=force)
        if status == "retired" and (old.sunset_date or "") > (entry.date or ""):
            lines.append(f"Its consumers were promised support until {old.sunset_date}.")
        save(workspace, {Path(old.place.path): edit(old, new)}, lines, dry_run=dry_run)

    command.__doc__ = help_text
    return command


review = _command(
    "review",
    """Put a draft up for review. It still enforces nothing.

    Example: seawall contract review billing.invoices""",
)
publish = _command(
    "published",
    """Publish a reviewed or legacy contract, if it is complete.

    Example: seawall contract publish billing.invoices --reason "Agreed with billing\"""",
)
deprecate = _command(
    "deprecated",
    """Give a published version a sunset date. It is enforced until it is retired.

    Example: seawall contract deprecate orders --version 1.4.0 --sunset 2031-06-30""",
)
retire = _command(
    "retired",
    """Stop enforcing a deprecated version, once nobody pins it.

    Example: seawall contract retire billing.invoices""",
)
draft = _command(
    "draft",
    """Send a contract in review back to draft.

    Example: seawall contract draft billing.invoices --reason "Needs a key\"""",
)
