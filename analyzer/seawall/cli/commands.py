"""Every command, and the module that has it. Only the one that is called is imported."""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from seawall.cli.output import emit

COMMANDS = {
    "demo": "demo_command.demo",
    "init": "init_command.init",
    "digest": "digest_command.digest",
    "violations": "violations_command.violations",
    "status": "status_command.status",
    "quarantine": "quarantine_command.quarantine",
    "events": "events_command.events",
    "impact": "impact.command.impact",
    "gates": "gates.review_command.gates",
    "gates promote": "gates.mode_commands.promote",
    "gates demote": "gates.mode_commands.demote",
    "consumers": "consumers.consumers_command.consumers",
    "ack": "responses.respond_commands.ack",
    "resolve": "responses.respond_commands.resolve",
    "remaps": "responses.remaps_command.remaps",
    "backfill": "responses.backfill_command.backfill",
    "watch": "alerts.watch_command.watch",
    "override": "responses.override_command.override",
    "notify": "alerts.notify_command.notify",
    "runbook": "alerts.notify_command.runbook",
    "sync": "sync_command.sync",
    "check": "producers.check_command.check",
    "contract announce": "producers.announce_commands.announce",
    "contract sign-off": "producers.announce_commands.sign_off",
    "contract bypass": "producers.announce_commands.bypass",
    "contract lint": "lint_command.lint",
    "contract diff": "diff_command.diff",
    "contract new": "infer_command.new",
    "contract infer": "infer_command.infer",
    "contract export": "export_command.export",
    "contract bump": "bump_command.bump",
    "contract review": "lifecycle_commands.review",
    "contract publish": "lifecycle_commands.publish",
    "contract deprecate": "lifecycle_commands.deprecate",
    "contract retire": "lifecycle_commands.retire",
    "contract draft": "lifecycle_commands.draft",
    "contract list": "contract_list_commands.list_contracts",
    "contract log": "contract_list_commands.log",
    "import-check": "producers.import_command.import_check",
    "prune": "prune_command.prune",
}
"""A name of two words belongs to one of the groups. A group that is a command too does that by default."""
GROUPS = {"contract": "Write, check and evolve contract files.", "gates": "Review and promote quality gates."}


def build_app(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        help="Catch, read and respond to schema drift in a dbt project's sources.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_global_options)
    groups = {"": app}
    called = [name for name in COMMANDS if name.split() == list(arguments[: name.count(" ") + 1])]
    for name in called[-1:] or [name for name in COMMANDS if name.rpartition(" ")[0] not in COMMANDS]:
        group, _, verb = name.rpartition(" ")
        if group not in groups:
            groups[group] = typer.Typer(help=GROUPS[group], no_args_is_help=True, rich_markup_mode=None)
            app.add_typer(groups[group], name=group)
        module, _, function = COMMANDS[name].rpartition(".")
        groups[group].command(verb)(getattr(import_module(f"seawall.cli.{module}"), function))
    return app


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        emit(f"seawall {version('dbt-seawall')}\n")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass
