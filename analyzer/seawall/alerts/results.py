"""What became of one attempt to send a message."""

from typing import NamedTuple

from seawall.alerts.delivery_log import Outcome, Receipt


class Result(NamedTuple):
    outcome: Outcome
    detail: str | None = None
    retry_after: float | None = None
    """The seconds that the service asked for."""
    receipt: Receipt | None = None


NOT_TRIED = Result("failed", "the run ended before its turn")


def of_status(status: int) -> Outcome:
    return "failed" if status in (408, 429) or status >= 500 else "refused" if status >= 300 else "sent"
