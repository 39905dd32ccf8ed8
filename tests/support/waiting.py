"""Waiting for something that a running dbt brings about."""

import time
from collections.abc import Callable

from tests.support.dbt_process import DbtProcess

WAIT_SECONDS = 600


def wait_until(condition: Callable[[], object], *runs: DbtProcess) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while not condition():
        for run in runs:
            assert run.is_running(), run.output_so_far()
        assert time.monotonic() < deadline
        time.sleep(0.05)
