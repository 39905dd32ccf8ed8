"""Every command, by job. Only the module of the one that is called is imported."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import typer


class Entry(NamedTuple):
    name: str
    function: str
    """Its path under `seawall.cli`. Empty for a name that only gathers other commands."""
    summary: str


def _entries(*rows: tuple[str, str, str]) -> list[Entry]:
    return [Entry(*row) for row in rows]


JOBS = {
    "Get started": _entries(
        ("demo", "demo_command.demo", "Play a week of drift in an example project"),
        ("init", "init_command.init", "Set up Seawall in your dbt project"),
    ),
    "Read": _entries(
        ("digest", "digest_command.digest", "What needs attention, and MTTR"),
        ("status", "status_command.status", "Which sources are paused or overdue"),
        ("events", "events_command.events", "The changes, or one with its timeline"),
        ("violations", "violations_command.violations", "Where tables break their contracts"),
        ("impact", "impact.command.impact", "What depends on a table or a column"),
    ),
    "Respond": _entries(
        ("ack", "responses.respond_commands.ack", "Say that you are on an event"),
        ("resolve", "responses.respond_commands.resolve", "Accept or remap a change, and lift its pause"),
        ("override", "responses.override_command.override", "Lift a pause for at most 24 hours"),
        ("backfill", "responses.backfill_command.backfill", "Fill and verify what a pause missed"),
        ("remaps", "responses.remaps_command.remaps", "List or remove the old names of columns"),
        ("runbook", "alerts.notify_command.runbook", "Print the steps for responding"),
    ),
    "Alerts": _entries(
        ("notify", "alerts.notify_command.notify", "Send the alerts that are due"),
        ("watch", "alerts.watch_command.watch", "Check each source when it is due, and alert"),
    ),
    "Contracts": _entries(
        ("contract", "", "Write, check and evolve contracts"),
        ("sync", "contracts.sync_command.sync", "Compile contracts/ for dbt"),
        ("consumers", "consumers.consumers_command.consumers", "Who reads each contracted table"),
    ),
    "Producers": _entries(
        ("check", "producers.check_command.check", "Fail a pull request that breaks a contract"),
        ("import-check", "producers.import_command.import_check", "Record check reports, for the digest"),
    ),
    "Quality": _entries(
        ("gates", "gates.review_command.gates", "Review, promote and demote quality gates"),
        ("quarantine", "quarantine_command.quarantine", "Which sources are not certified, and why"),
    ),
    "Share": _entries(
        ("report", "report_command.report", "Write the dashboard as one HTML file"),
        ("serve", "serve_command.serve", "Serve the dashboard and the HTTP API"),
    ),
    "Upkeep": _entries(("prune", "prune_command.prune", "Delete the old rows that each run adds")),
}
SUBCOMMAND_JOBS = {
    "contract": {
        "Write": _entries(
            ("infer", "contracts.infer_command.infer", "Draft contracts from live tables or migrations"),
            ("new", "contracts.infer_command.new", "Write a commented draft to fill in"),
            ("export", "contracts.export_command.export", "Write contracts in another spelling"),
        ),
        "Read": _entries(
            ("list", "contracts.list_commands.list_contracts", "List and search the contracts"),
            ("log", "contracts.list_commands.log", "Show one's versions and decisions"),
        ),
        "Check": _entries(
            ("lint", "contracts.lint_command.lint", "Find faults in contracts and registry entries"),
            ("diff", "contracts.diff_command.diff", "Class each change, and check the version"),
        ),
        "Evolve": _entries(
            ("bump", "contracts.bump_command.bump", "Adopt the live schema as the next version"),
            ("review", "contracts.lifecycle_commands.review", "Put a draft up for review"),
            ("draft", "contracts.lifecycle_commands.draft", "Send one in review back to draft"),
            ("publish", "contracts.lifecycle_commands.publish", "Start to enforce a version"),
            ("deprecate", "contracts.lifecycle_commands.deprecate", "Give a version a sunset date"),
            ("retire", "contracts.lifecycle_commands.retire", "Stop enforcing a deprecated version"),
        ),
        "Give notice": _entries(
            ("announce", "producers.announce_commands.announce", "Tell consumers of a change ahead of it"),
            ("sign-off", "producers.announce_commands.sign_off", "Agree to it, as a consumer"),
            ("bypass", "producers.announce_commands.bypass", "Let a change through in an emergency"),
        ),
    },
    "gates": {
        "Look closer": _entries(
            ("values", "gates.values_command.values", "Show the values that break a gate"),
        ),
        "Set the mode": _entries(
            ("promote", "gates.mode_commands.promote", "Make observed gates block"),
            ("demote", "gates.mode_commands.demote", "Put blocking gates back in observe mode"),
        ),
    },
}
COMMANDS = {
    f"{group} {entry.name}".strip(): entry.function
    for group, jobs in {"": JOBS, **SUBCOMMAND_JOBS}.items()
    for entries in jobs.values()
    for entry in entries
    if entry.function
}


def called_command(arguments: Sequence[str]) -> str | None:
    """The longest name that the arguments start with."""
    names = [name for name in COMMANDS if name.split() == list(arguments[: name.count(" ") + 1])]
    return max(names, key=len, default=None)


def build_app(arguments: Sequence[str]) -> "typer.Typer":
    """An app that has only the command which these arguments call."""
    from seawall.cli.application import app_with

    name = called_command(arguments)
    if name is None:
        return app_with({}, groups=[group for group in SUBCOMMAND_JOBS if group not in COMMANDS])
    module, _, function = COMMANDS[name].rpartition(".")
    command = getattr(import_module(f"seawall.cli.{module}"), function)
    return app_with({name: command}, groups=name.split()[:-1])
