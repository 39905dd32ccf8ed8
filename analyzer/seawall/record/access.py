"""Reaching one record again and again from a process that lives on, and from any of its threads."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from seawall.core.errors import CouldNotCheck
from seawall.dbt_project.profiles import choose_target, load_target
from seawall.warehouse.base import adapter_of, connect, find_adapter
from seawall.warehouse.record import Record, find_record

_log = logging.getLogger("seawall")

# An open embedded warehouse changes the process's folder, and cannot be open for reading and for writing at
# once. A login that uses the terminal redirects the process's standard output.
_PROCESS_STATE = threading.RLock()
_ONE_WRITER = threading.RLock()


class RecordAccess:
    """The profile is read and its paths are settled once. No connection outlives `open`."""

    def __init__(
        self,
        project_dir: Path | None,
        profiles_dir: Path | None,
        profile: str | None,
        target: str | None,
        *,
        patience_seconds: float | None = None,
    ) -> None:
        """`patience_seconds` limits the wait for other threads."""
        self._patience_seconds = patience_seconds
        with _PROCESS_STATE:
            choice = choose_target(project_dir, profiles_dir, profile, target)
            if choice.note:
                _log.info("Note: %s", choice.note)
            loaded = load_target(project_dir, profiles_dir, profile, choice.target)
            self.project_dir = loaded.project_dir
            adapter = find_adapter(loaded.adapter)
            self.target = adapter.anchored(loaded) if adapter else loaded

    @contextmanager
    def open(self, *, writable: bool = False) -> Iterator[Record]:
        adapter = adapter_of(self.target)
        with ExitStack() as until_closed:
            if writable:
                # A response reads before it appends, so two at once would both be recorded.
                until_closed.enter_context(self._holding(_ONE_WRITER))
            if adapter.is_embedded:
                until_closed.enter_context(self._holding(_PROCESS_STATE))
            with ExitStack() as until_connected:
                if adapter.login_uses_terminal:
                    until_connected.enter_context(self._holding(_PROCESS_STATE))
                warehouse = until_closed.enter_context(connect(self.target, writable=writable))
            record = find_record(warehouse)
            if record.target_name != self.target.name:
                _log.info("Using the record last written by target '%s'.", record.target_name)
            yield record

    @contextmanager
    def _holding(self, lock: "threading.RLock") -> Iterator[None]:
        if not lock.acquire(timeout=self._patience_seconds or -1):
            raise CouldNotCheck("Earlier requests are still using the warehouse. Try again shortly.")
        try:
            yield
        finally:
            lock.release()
