"""Recording each message before the next goes out, so that a killed run repeats only the one in flight."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from threading import Lock

from seawall.alerts.delivery_log import append
from seawall.alerts.notices import Notice
from seawall.alerts.outbox import Run
from seawall.alerts.transport import NOT_TRIED, Result
from seawall.cli import options
from seawall.cli.options import ProjectFlags
from seawall.cli.progress import working
from seawall.core.errors import CouldNotCheck
from seawall.warehouse.record import Record

_RECORDING_PAUSES = (1, 5, 15, 30)


class Receipts:
    def __init__(self, flags: ProjectFlags, run: Run, notices: Sequence[Notice]) -> None:
        self.results = [NOT_TRIED] * len(notices)
        self._flags, self._run, self._notices = flags, run, notices
        self._unrecorded = set(range(len(notices)))
        self._lock, self._connection = Lock(), ExitStack()
        self._record: Record | None = None
        self._is_log_busy = False

    @property
    def tried_count(self) -> int:
        return len(self.results) - self.results.count(NOT_TRIED)

    def take(self, place: int, result: Result) -> None:
        """Each route's thread calls it. If dbt has taken the database meanwhile, no page waits for that."""
        with self._lock:
            self.results[place] = result
            if result.outcome == "sent" and not self._is_log_busy:
                try:
                    self._write({place})
                except CouldNotCheck:
                    self._is_log_busy = True

    def finish(self) -> None:
        """Patient, because what is not recorded is sent again."""
        with self._connection:
            for pause in (*_RECORDING_PAUSES, None) if self._unrecorded else ():
                try:
                    return self._write(set(self._unrecorded))
                except CouldNotCheck as error:
                    if pause is None:
                        problem = f"What was sent is not recorded, and may be repeated. {error}"
                        raise CouldNotCheck(problem) from None
                    with working("Waiting to record what was sent"):
                        time.sleep(pause)

    def _write(self, places: set[int]) -> None:
        # Retry-After counts from the answer, not from the start of the run.
        run = replace(self._run, now=options.now())
        entries = [row for at in sorted(places) for row in run.entries(self._notices[at], self.results[at])]
        record, self._record = self._record, None
        if record is None:
            self._connection.close()
            record = self._connection.enter_context(self._flags.open_record(writable=True))
        append(record, entries)
        self._unrecorded -= places
        # A login can take seconds, but an open database file keeps dbt out.
        if record.warehouse.adapter.is_embedded:
            self._connection.close()
        else:
            self._record = record
