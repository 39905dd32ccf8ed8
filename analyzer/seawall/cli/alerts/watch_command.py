"""`seawall watch`"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seawall.cli import options
from seawall.cli.options import ProjectFlags
from seawall.core.errors import InputError, SeawallError
from seawall.warehouse.adapter import adapter_of, find_adapter, supported
from seawall.warehouse.profiles import find_profiles_dir
from seawall.warehouse.target import NoRecord, Target

if TYPE_CHECKING:
    from seawall.polling.dbt_steps import Dbt


def watch(
    once: Annotated[bool, typer.Option("--once", help="Poll once and exit, as for cron.")] = False,
    no_notify: Annotated[bool, typer.Option("--no-notify", help="Record changes, and send nothing.")] = False,
    config: options.AlertConfigOption = None,
    *,
    flags: ProjectFlags,
) -> None:
    """Check each source when its tier is due, and send alerts.

    It reads only the warehouse's catalog, and builds no model.

    Example: seawall watch --once --target prod
    """
    from seawall.cli.alerts.notify_command import deliver
    from seawall.cli.alerts.watch_log import WatchLog
    from seawall.polling.isolation import Stopped, run_isolated, stop_on_signals
    from seawall.polling.watcher import Watcher

    found = flags.load_target()
    if not find_adapter(found.adapter):
        raise InputError(
            f"{found.place}: the adapter '{found.adapter}' is not supported. "
            f"Pass a --target on {supported('or')}."
        )
    if config and not no_notify and not config.is_file():
        raise InputError(f"--config is {config}, which is not a file. Pass the file of alert routes.")
    options.now()
    log = WatchLog(is_repeating=not once, debug_command=found.dbt_command("debug"))
    # A line and not the spinner, whose thread must not be running when a step forks.
    if sys.stderr.isatty():
        log.line("starting dbt and parsing the project")

    with stop_on_signals() as stop, _started_dbt(found, flags) as dbt, suppress(Stopped):
        watcher = Watcher(dbt, None if no_notify else partial(deliver, flags, config, False), stop)
        while not stop.is_made:
            poll = watcher.poll()
            if poll.was_parsed and not stop.is_made:
                stale, _ = run_isolated(partial(_stale_contracts, found.project_dir), stop)
                log.contracts(str(stale))
            if not watcher.has_manifest or (poll.check_error and poll.check_error.exit_code == 2):
                if not isinstance(poll.delivery, NoRecord):
                    log.delivery(poll)
                raise poll.parse_error or poll.check_error or AssertionError
            if poll.said or not stop.is_made:
                log.poll(poll)
            if once:
                failure = poll.check_error or poll.delivery
                raise typer.Exit(failure.exit_code if isinstance(failure, SeawallError) else failure)
            watcher.wait(poll.wait_seconds)
    log.line("stopped")


def _stale_contracts(project_dir: Path) -> str:
    """Why dbt does not see the contract files as they are; empty if it does."""
    from seawall.cli.contract_options import open_workspace
    from seawall.cli.contracts.sync_command import sync_workspace
    from seawall.contracts.dbt_project import CONTRACTS_FOLDER, DbtProject

    if (
        not (project_dir / CONTRACTS_FOLDER).exists()
        and not DbtProject.find(project_dir).compiled_file().exists()
    ):
        return ""
    is_current, message = sync_workspace(open_workspace(project_dir, None).checked(), check=True)
    return "" if is_current else message


@contextmanager
def _started_dbt(target: Target, flags: ProjectFlags) -> Iterator["Dbt"]:
    """dbt 2 comes first if the user builds with it, as dbt-core may not be able to parse such a project."""
    from seawall.core.dbt_requirement import dbt2_on_path, require_dbt
    from seawall.polling.dbt_core import DbtCore
    from seawall.polling.dbt_program import DbtProgram

    profiles_dir = find_profiles_dir(target.project_dir, flags.profiles_dir, flags.profile)
    extra = adapter_of(target).extra_with_dbt
    if program := dbt2_on_path() or require_dbt("seawall watch runs dbt", target.adapter, extra):
        with tempfile.TemporaryDirectory(prefix="seawall-watch-") as temporary:
            yield DbtProgram(target, profiles_dir, flags.profile, Path(temporary), program)
    else:
        with _work_dir(target.project_dir) as work_dir:
            dbt = DbtCore(target, profiles_dir, flags.profile, work_dir)
            dbt.load()
            yield dbt


@contextmanager
def _work_dir(project_dir: Path) -> Iterator[Path]:
    """A folder that outlives the run where possible, so that the next `--once` parses only what changed."""
    from seawall.contracts.dbt_project import DbtProject

    folder = DbtProject.find(project_dir).target_dir() / "seawall_watch"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        yield folder
    else:
        with tempfile.TemporaryDirectory(prefix="seawall-watch-") as temporary:
            yield Path(temporary)
