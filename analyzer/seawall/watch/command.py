"""`seawall watch`"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from seawall.core.clock import utc_now
from seawall.core.errors import InputError, SeawallError
from seawall.core.phrases import counted, duration
from seawall.core.requirements import dbt2_on_path, require_dbt
from seawall.dbt_project.profiles import load_profile
from seawall.dbt_project.project import CONTRACTS_FOLDER, DbtProject
from seawall.dbt_project.target import NoRecord, Target
from seawall.terminal.options import AlertConfigOption, PlainTargetFlags, ProjectFlags, switch
from seawall.terminal.output import tell
from seawall.warehouse.base import adapter_of, find_adapter, supported
from seawall.watch.dbt_steps import Dbt, DbtCore, DbtProgram
from seawall.watch.isolation import Stopped, run_isolated, stop_on_signals
from seawall.watch.watcher import Poll, Watcher, summary_of


def watch(
    once: Annotated[bool, switch("--once", "Poll once and exit, as for cron.")] = False,
    no_notify: Annotated[bool, switch("--no-notify", "Record changes, and send nothing.")] = False,
    config: AlertConfigOption = None,
    *,
    flags: PlainTargetFlags,
) -> None:
    """Check each source when its tier is due, and send alerts.

    It reads only the warehouse's catalog, and builds no model. Like a build, it records this checkout's
    contracts, so its target is dbt's default unless you name one.

    Example: seawall watch --once --target prod
    """
    from seawall.alerts.config import LONGEST_SECOND_LOOK_MINUTES
    from seawall.alerts.notify import deliver

    found = flags.load_target()
    if not find_adapter(found.adapter):
        raise InputError(
            f"{found.place}: the adapter '{found.adapter}' is not supported. "
            f"Pass a --target on {supported('or')}."
        )
    if config and not no_notify and not config.is_file():
        raise InputError(f"--config is {config}, which is not a file. Pass the file of alert routes.")
    utc_now()
    log = WatchLog(is_repeating=not once, debug_command=found.dbt_command("debug"))
    # A line and not the spinner, whose thread must not be running when a step forks.
    if sys.stderr.isatty():
        log.line("starting dbt and parsing the project")

    with stop_on_signals() as stop, _started_dbt(found, flags) as dbt, suppress(Stopped):
        # A loop takes its second look at a later poll. A single poll has to wait for it.
        delivery = None if no_notify else partial(deliver, flags, config, waits=once)
        watcher = Watcher(dbt, delivery, stop, LONGEST_SECOND_LOOK_MINUTES * 60 if once else 0)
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
    from seawall.contracts.sync import sync_workspace
    from seawall.contracts.workspace import open_workspace

    has_folder = (project_dir / CONTRACTS_FOLDER).exists()
    if not has_folder and not DbtProject.find(project_dir).compiled_file().exists():
        return ""
    is_current, message = sync_workspace(open_workspace(project_dir, None).checked(), check=True)
    return "" if is_current else message


@contextmanager
def _started_dbt(target: Target, flags: ProjectFlags) -> Iterator[Dbt]:
    """dbt 2 comes first if the user builds with it, as dbt-core may not be able to parse such a project."""
    profiles_dir = load_profile(target.project_dir, flags.profiles_dir, flags.profile, target.name).folder
    extra = adapter_of(target).extra_with_dbt
    program = dbt2_on_path() or require_dbt("seawall watch runs dbt", target.adapter, extra)
    lasting = None if program else _lasting_folder(target.project_dir)
    with nullcontext(lasting) if lasting else TemporaryDirectory(prefix="seawall-watch-") as work_dir:
        if program:
            yield DbtProgram(target, profiles_dir, flags.profile, Path(work_dir), program)
        else:
            dbt = DbtCore(target, profiles_dir, flags.profile, Path(work_dir))
            dbt.load()
            yield dbt


def _lasting_folder(project_dir: Path) -> Path | None:
    """One that outlives the run lets the next `--once` parse only what changed."""
    folder = DbtProject.find(project_dir).target_dir() / "seawall_watch"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None


class WatchLog:
    def __init__(self, *, is_repeating: bool, debug_command: str = "dbt debug") -> None:
        self._debug_command = debug_command
        self._is_repeating = is_repeating
        self._failed_polls = 0
        self._last_said: dict[str, set[str]] = {}

    def line(self, text: str) -> None:
        tell(f"{utc_now():%Y-%m-%dT%H:%M:%S}Z {text}")

    def contracts(self, problem: str) -> None:
        self._if_new("contracts", [f"WARNING: contracts/ is not in force: {problem}"] if problem else [])

    def poll(self, poll: Poll) -> None:
        if poll.parse_error:
            self._if_new(
                "parse", [f"WARNING: {poll.parse_error} Going on with the project as it last parsed."]
            )
        elif poll.was_parsed and "parse" in self._last_said:
            del self._last_said["parse"]
            self.line("the project parses again")
        if poll.check_error:
            self._failure(poll.check_error)
        else:
            self._success(poll)
        # An outage stops delivery too, and has had its message.
        if not (poll.check_error and isinstance(poll.delivery, SeawallError)):
            self.delivery(poll)

    def delivery(self, poll: Poll) -> None:
        # One spelling in the whole log, for whoever searches it.
        output = re.sub(r"(?m)^(Error|Warning):", lambda label: label[0].upper(), poll.delivery_output)
        lines = [line for line in output.splitlines() if line.strip()]
        if isinstance(poll.delivery, SeawallError):
            lines.append(f"ERROR: no alerts were sent. {poll.delivery}")
        if poll.delivery:
            self._if_new("delivery", lines)
            return
        self._last_said.pop("delivery", None)
        for line in lines:
            self.line(line)

    def _failure(self, error: SeawallError) -> None:
        if not self._failed_polls:
            advice = "Trying again until it works." if self._is_repeating else f"Try `{self._debug_command}`."
            self.line(f"ERROR: could not check: {error} {advice}")
        self._failed_polls += 1

    def _success(self, poll: Poll) -> None:
        summary = summary_of(poll.said) or "nothing is due"
        headline, *changes = summary.split("\n")
        recovery = (
            f"recovered after {counted(self._failed_polls, 'failed poll')}; " if self._failed_polls else ""
        )
        next_poll = f"; next poll in {duration(poll.wait_seconds / 60)}" if self._is_repeating else ""
        self.line("\n".join([recovery + headline + next_poll, *changes]))
        self._failed_polls = 0
        if poll.said:
            self._if_new("check", [message for message in poll.said if message != summary])

    def _if_new(self, topic: str, messages: list[str]) -> None:
        for message in messages:
            if message not in self._last_said.get(topic, ()):
                self.line(message)
        self._last_said[topic] = set(messages)
