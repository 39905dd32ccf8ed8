"""Runs each step in a process of its own, whose memory, connections and file locks end with it."""

import io
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from seawall.core.errors import CouldNotCheck, SeawallError
from seawall.dbt_project.target import NoRecord
from seawall.warehouse.record import ViewsNotBuilt

T = TypeVar("T")

# A fork shares the parent's imports and manifest. Windows has none, and on macOS it is unsafe.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
STEP_LIMIT_SECONDS = 600
# Docker waits ten seconds before it kills. A killed check loses nothing, and delivery is at least once.
GRACE_SECONDS = 8
_TICK_SECONDS = 0.1
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_CUT_SHORT = getattr(signal, "SIGUSR1", None)


class Stopped(Exception):
    """A step was cut short, because the process was asked to stop."""


class StopRequest:
    def __init__(self) -> None:
        self._kill_at: float | None = None

    @property
    def is_made(self) -> bool:
        return self._kill_at is not None

    @property
    def is_out_of_grace(self) -> bool:
        return self._kill_at is not None and time.monotonic() >= self._kill_at

    def make(self, *_: object) -> None:
        """A second request leaves no grace."""
        self._kill_at = time.monotonic() + (0 if self.is_made else GRACE_SECONDS)

    def sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while not self.is_made and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, _TICK_SECONDS))


@contextmanager
def stop_on_signals() -> Iterator[StopRequest]:
    stop = StopRequest()
    earlier = {number: signal.signal(number, stop.make) for number in _STOP_SIGNALS}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def run_isolated(
    step: Callable[[], T], stop: StopRequest, more_seconds: float = 0
) -> tuple[T | SeawallError, str]:
    """The step's result or its error, and what it printed. Both `step` and its result must be picklable."""
    context: Any = multiprocessing.get_context(START_METHOD)
    results, sender = context.Pipe(duplex=False)
    child = context.Process(target=_run, args=(step, sender, results))
    child.start()
    sender.close()
    deadline = time.monotonic() + STEP_LIMIT_SECONDS + more_seconds
    try:
        while not results.poll(_TICK_SECONDS):
            if stop.is_out_of_grace:
                raise Stopped
            if time.monotonic() > deadline:
                return CouldNotCheck(f"No answer within {STEP_LIMIT_SECONDS} seconds. Run `dbt debug`."), ""
        outcome: tuple[T | SeawallError, str] = results.recv()
        child.join(GRACE_SECONDS)
        return outcome
    except (EOFError, OSError):
        child.join(GRACE_SECONDS)
        return CouldNotCheck(f"The process ended with code {child.exitcode}. Check the free memory."), ""
    finally:
        if _CUT_SHORT and child.is_alive():
            os.kill(child.pid, _CUT_SHORT)
            child.join(1)
        child.kill()
        child.join()
        child.close()
        results.close()


def exit_when_cut_short() -> None:
    """For a step that starts a program, which `subprocess.run` then kills and does not leave behind."""
    if _CUT_SHORT:
        signal.signal(_CUT_SHORT, lambda *_: sys.exit(1))


def _run(step: Callable[[], object], sender: Connection, parents_end: Connection) -> None:
    # With this copy open, a child whose parent was killed could wait for ever to send its result.
    parents_end.close()
    # Ctrl-C and systemd signal the whole group. The parent decides when a step ends.
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        try:
            result = step()
        except SeawallError as error:
            # A subclass with arguments of its own would not survive pickling.
            result = error if isinstance(error, ViewsNotBuilt | NoRecord) else SeawallError(str(error))
            result.exit_code = error.exit_code
        except Exception as error:
            if os.environ.get("SEAWALL_DEBUG"):
                raise
            result = CouldNotCheck(f"{type(error).__name__}: {error}. SEAWALL_DEBUG=1 shows where.")
    sender.send((result, printed.getvalue()))
