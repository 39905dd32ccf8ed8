"""Edits of a contract that would weaken the check of the next pull request."""

from collections.abc import Iterator
from datetime import timedelta

from seawall.contracts.versions import version_numbers
from seawall.producers.findings import Finding
from seawall.producers.verdict.source_check import SourceCheck
from seawall.producers.verdict.terms import Terms, spoken, terms_of


def loosened_terms(check: SourceCheck) -> Iterator[Finding]:
    if check.timeline is None or check.proposed is None or check.successor is None:
        return
    source_id = check.source.source_id
    old, new = check.contract.contract_version, check.successor.contract_version
    if version_numbers(new or "") < version_numbers(old or ""):
        place = check.successor.place_of("contract_version")
        message = f"{source_id}: the version goes down from {old} to {new}"
        fix = f"Merge {check.timeline.revision.label} into this branch, or publish a higher version."
        yield Finding(place, "version-lowered", "error", message, fix, source_id, old)
    published = terms_of(check.source)
    if losses := list(_losses(published, terms_of(check.proposed))):
        yield Finding(
            place=check.successor.place,
            code="terms-loosened",
            severity="warning",
            message=f"{source_id}: {'; '.join(losses)}",
            fix="It applies once merged. Have the consumers review it.",
            source_id=source_id,
            contract_version=old,
            consumers=published.consumers,
        )


def _losses(published: Terms, proposed: Terms) -> Iterator[str]:
    remaining = {name.lower() for name in proposed.consumers}
    for name in published.consumers:
        if name.lower() not in remaining:
            yield f"{name} is no longer a consumer"
    for change_class in ("breaking", "non_breaking"):
        before, after = published.notice(change_class), proposed.notice(change_class)
        if before is not None and (after is None or after < before):
            label = change_class.replace("_", "-")
            yield f"{label} changes get {spoken(after or timedelta())} of notice, not {spoken(before)}"
