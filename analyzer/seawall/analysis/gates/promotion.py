"""What speaks against making a gate block."""

from seawall.analysis.gates.review import DAYS_TO_OBSERVE, GateReview
from seawall.analysis.gates.thresholds import spelled
from seawall.contracts.gate_limits import Limits


def objection(review: GateReview | None, limits: Limits | None) -> str | None:
    """A clause to follow the gate's name. `limits` are those that it would block with, if known."""
    if review is None:
        return "has no results for its present settings"
    if review.last_outcome in ("error", "not_evaluated"):
        return f"could not be evaluated in its last run: {(review.last_detail or '').rstrip('.')}"
    is_private = review.check_kind == "sql" and review.last_score is None
    if is_private and limits and spelled(limits) != review.threshold:
        return "has a private result, so it must run with the new threshold first"
    if _fails_now(review, limits):
        return f"is failing now, so the next run would pause the source: {review.last_detail}"
    if review.mode != "block" and review.days_observed < DAYS_TO_OBSERVE:
        return f"has been observed for {review.days_observed} of {DAYS_TO_OBSERVE} days"
    return None


def _fails_now(review: GateReview, limits: Limits | None) -> bool:
    if limits and limits.is_readable and review.last_score is not None:
        if limits.unit == review.unit:
            return not limits.allows(review.last_score)
        if {limits.unit, review.unit} == {"rows", "share"} and review.last_row_count:
            rows = review.last_value or 0
            return not limits.allows(rows if limits.unit == "rows" else rows / review.last_row_count)
    return review.last_outcome == "fail"
