"""Emergency bypasses: which stand, and what they let through."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import EmergencyBypass
from seawall.core.clock import current_time
from seawall.producers.findings import Bypass, Finding
from seawall.producers.verdict.requirements import contract_command
from seawall.producers.verdict.timeline import Timeline

LONGEST_BYPASS = timedelta(hours=24)


def flaw(bypass: EmergencyBypass, now: datetime) -> str | None:
    """Continues a sentence that begins with the bypass."""
    needed = ("reason", "producer_approval", "consumer_approval")
    if absent := [name for name in needed if not getattr(bypass, name)]:
        return f"has no {' and no '.join(absent)}"
    if (bypass.producer_approval or "").casefold() == (bypass.consumer_approval or "").casefold():
        return f"has {bypass.producer_approval} approving for both sides"
    if current_time(bypass.fix_by) > now + LONGEST_BYPASS:
        return f"runs until {bypass.fix_by}, which is more than 24 hours away"
    return None


def with_bypasses(
    findings: Iterable[Finding], sources: Iterable[BoundSource], head: Timeline | None, now: datetime
) -> tuple[list[Finding], tuple[Bypass, ...]]:
    """A standing bypass makes warnings of its source's errors. A faulty or expired one is itself an error."""
    reviewed = [item for source in sources for item in _reviewed(source, head, now)]
    bypasses = tuple(item for item in reviewed if isinstance(item, Bypass))
    standing = {bypass.source_id: bypass for bypass in bypasses if not bypass.is_expired}
    softened = [_softened(finding, standing.get(finding.source_id or "")) for finding in findings]
    return softened + [item for item in reviewed if isinstance(item, Finding)], bypasses


def _reviewed(source: BoundSource, head: Timeline | None, now: datetime) -> Iterator[Bypass | Finding]:
    """A `Bypass` for each one that is or was in force, and a `Finding` for each that fails the check."""
    clear = contract_command("bypass", source.source_id, "--clear")
    for written in dict.fromkeys(_bypasses(source)):
        fix_by = current_time(written.fix_by)
        is_expired = now > fix_by
        cause = flaw(written, now) or (None if is_expired else _too_long(source, written, head))
        if cause:
            fix = f"It lets nothing through. Write it anew with `seawall contract bypass`, or run {clear}."
            yield Finding(
                written.place, "bypass-invalid", "error", f"the bypass {cause}", fix, source.source_id
            )
            continue
        approvers = (written.producer_approval or "", written.consumer_approval or "")
        yield Bypass(source.source_id, written.reason or "", approvers, fix_by, is_expired)
        if is_expired:
            message = f"the bypass of {source.source_id} expired at {fix_by:%Y-%m-%d %H:%M} UTC"
            fix = f"Undo the change or bring the contract up to date, then run {clear}."
            yield Finding(written.place, "bypass-expired", "error", message, fix, source.source_id)


def _softened(finding: Finding, bypass: Bypass | None) -> Finding:
    if bypass is None or finding.severity != "error":
        return finding
    fix = f"The emergency bypass lets it through until {bypass.fix_by:%Y-%m-%d %H:%M} UTC. {finding.fix}"
    return replace(finding, severity="warning", fix=fix)


def _too_long(source: BoundSource, written: EmergencyBypass, head: Timeline | None) -> str | None:
    """A distant `fix_by` must not come into force on its last day."""
    if head is None:
        return None
    arrival = head.since(source.source_id, lambda past: written in _bypasses(past), enters_merges=True)
    if arrival and current_time(written.fix_by) > arrival.at + LONGEST_BYPASS:
        committed = f"{arrival.at:%Y-%m-%d %H:%M} UTC"
        return f"runs until {written.fix_by}, more than 24 hours after its commit at {committed}"
    if arrival and arrival.is_cut_off:
        raise head.too_shallow(f"the bypass of {source.source_id}")
    return None


def _bypasses(source: BoundSource) -> list[EmergencyBypass]:
    return [bypass for definition in source.definitions for bypass in definition.bypasses]
