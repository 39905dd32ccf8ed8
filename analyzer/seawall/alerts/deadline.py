"""Work that must not hold up a page."""

from collections.abc import Callable
from contextlib import suppress
from threading import Thread


def finishes_within(seconds: float, job: Callable[[], None]) -> bool:
    """False if the job raises, or is still running. It is then left behind, and ends with the process."""
    done = []

    def run() -> None:
        with suppress(Exception):
            job()
            done.append(True)

    thread = Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    return bool(done)
