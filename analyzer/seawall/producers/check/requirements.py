"""What a change still lacks before it may merge, and the emergency bypass that lets it through anyway."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from seawall.contracts.binding import BoundSource
from seawall.contracts.definitions import Announcement, EmergencyBypass
from seawall.contracts.versions import Bump, bumped, major, version_numbers
from seawall.core.clock import current_time
from seawall.core.phrases import moment
from seawall.producers.check.announcements import Step, announcements_of, spoken, steps_of, terms_of
from seawall.producers.check.past import Arrival, Timeline
from seawall.producers.check.table_changes import TableChange
from seawall.producers.report import Bypass, Finding

_LONGEST_BYPASS = timedelta(hours=24)


class Unmet(NamedTuple):
    what: str
    fix: str


@dataclass(frozen=True)
class Requirements:
    published: BoundSource
    proposed: BoundSource | None
    timeline: Timeline
    now: datetime
    dialect: str
    input_flags: str
    has_breaks: bool
    """Whether any of the branch's changes to this table breaks. They all go out in one version."""

    def lacks(self, change: TableChange) -> list[Unmet]:
        notice = terms_of(self.published).notice(change.change_class)
        is_breaking = change.change_class == "breaking"
        found = self._announced(self.published, change.step)
        lacks: list[Unmet] = []
        if notice is not None and not self._is_past_sunset(change, notice):
            if found:
                lacks += self._notice(found[1], notice)
                lacks += self._agreement(*found) if is_breaking else []
            elif notice or is_breaking:
                lacks += self._announcement(change, notice)
        if version := list(self.version(change, found[0] if found else None)):
            return [*lacks, *version]
        if found and self.proposed and (kept := self._announced(self.proposed, change.step)):
            fix = f"Take `{kept[1]}` out of the announcement of {kept[0].version}: this release uses it."
            lacks.append(Unmet("its announcement to be spent", fix))
        return lacks

    def version(self, change: TableChange, announced: Announcement | None = None) -> Iterator[Unmet]:
        live = self.proposed.live_contracts if self.proposed else []
        if not live:
            return
        if change.step.kind == "retire":
            steps = "`seawall contract deprecate` and `retire`"
            yield Unmet("the contract's retirement", f"Delete the contract with the table, or use {steps}.")
            return
        old = self.published.live_contracts[-1].contract_version or ""
        new = live[-1].contract_version or ""
        bump: Bump = "major" if change.change_class == "breaking" else "minor"
        is_enough = (
            major(new) > major(old) if bump == "major" else version_numbers(new) > version_numbers(old)
        )
        # Short of the announced version, the announcement would stay open for a second use.
        if is_enough and not (announced and version_numbers(new) < version_numbers(announced.version)):
            return
        least = bumped(old, "major" if self.has_breaks else bump)
        wanted = max(least, announced.version if announced else "0", key=version_numbers)
        command = self._command("bump", self.input_flags, "--version", wanted)
        yield Unmet(f"version {wanted}", f"In this pull request, run {command}.")

    def _announced(
        self, source: BoundSource, made: Step, *, spent: bool = False
    ) -> tuple[Announcement, Step] | None:
        pairs = ((a, step) for a in announcements_of(source, spent=spent) for step in steps_of(a))
        return next((pair for pair in pairs if pair[1].covers(made, self.dialect)), None)

    def _announcement(self, change: TableChange, notice: timedelta) -> Iterator[Unmet]:
        base, is_breaking = self.timeline.revision.label, change.change_class == "breaking"
        what = f"an announcement on {base} with {spoken(notice)} of notice"
        plans = "--window TEXT --rollback-plan TEXT" if is_breaking else ""
        command = self._command("announce", change.step.flag, plans)
        fix = f"On a branch of its own, run {command}, and merge that first."
        if change.may_be:
            fix += f" If it was renamed, announce `{change.may_be.flag}` instead."
        if self.proposed and self._announced(self.proposed, change.step):
            fix = f"The announcement is only in this pull request: merge it into {base} on its own first."
        elif spent := self._announced(self.published, change.step, spent=True):
            fix = f"The announcement of {spent[0].version} is spent, as that version is out. {fix}"
        yield Unmet(what, fix)
        if is_breaking:
            yield from (Unmet("a migration window", ""), Unmet("a rollback plan", ""))
            yield from self._sign_offs(list(terms_of(self.published).consumers))

    def _arrival(self, step: Step) -> Arrival:
        def is_listed(source: BoundSource) -> bool:
            return any(step.is_named_in(map(str, steps_of(a))) for a in announcements_of(source))

        return self.timeline.since(self.published.source_id, is_listed) or Arrival(self.now, 0)

    def _notice(self, step: Step, notice: timedelta) -> Iterator[Unmet]:
        arrival = self._arrival(step)
        if not notice or self.now >= arrival.at + notice:
            return
        yield Unmet(
            f"the rest of its {spoken(notice)} of notice",
            f"It was announced on {self.timeline.revision.label} at {moment(arrival.at)}: "
            f"run the check again after {moment(arrival.at + notice)}.",
        )

    def _agreement(self, announced: Announcement, step: Step) -> Iterator[Unmet]:
        for value, what, flag in (
            (announced.migration_window, "a migration window", "--window"),
            (announced.rollback_plan, "a rollback plan", "--rollback-plan"),
        ):
            if not value:
                command = self._command("announce", "--version", announced.version, flag, "TEXT")
                yield Unmet(what, f"Run {command}, and merge that first.")
        consumers = terms_of(self.published).consumers
        yield from self._sign_offs(
            [name for name in consumers if not self._has_signed(name, announced, step)]
        )

    def _has_signed(self, consumer: str, announced: Announcement, step: Step) -> bool:
        own = [given for given in announced.sign_offs if given.consumer.lower() == consumer.lower()]
        if any(step.is_named_in(given.covers) for given in own):
            return True
        if not (bare := [given for given in own if not given.covers]):
            return False

        # One that was written by hand covers what was listed when it arrived.
        def is_there(source: BoundSource) -> bool:
            return any(bare[-1] in other.sign_offs for other in announcements_of(source))

        signed = self.timeline.since(self.published.source_id, is_there)
        return signed is not None and signed.depth <= self._arrival(step).depth

    def _sign_offs(self, consumers: list[str]) -> Iterator[Unmet]:
        if consumers:
            commands = [self._command("sign-off", "--consumer", shlex.quote(name)) for name in consumers]
            yield Unmet(
                f"a sign-off from {', '.join(consumers)}",
                f"Merge {' and '.join(commands)} into {self.timeline.revision.label}.",
            )

    def _is_past_sunset(self, change: TableChange, notice: timedelta) -> bool:
        """A deprecation that has run its course was the announcement of the retirement."""

        def is_deprecated(source: BoundSource) -> bool:
            sunsets = [c.sunset_date if c.status == "deprecated" else None for c in source.live_contracts]
            return bool(sunsets) and all(day and day < self.now.date().isoformat() for day in sunsets)

        if change.step.kind != "retire" or not is_deprecated(self.published):
            return False
        arrival = self.timeline.since(self.published.source_id, is_deprecated)
        return arrival is not None and self.now >= arrival.at + notice

    def _command(self, verb: str, *words: str) -> str:
        return contract_command(verb, self.published.source_id, *words)


def contract_command(verb: str, source_id: str, *words: str) -> str:
    return f"`{' '.join(filter(None, ('seawall contract', verb, shlex.quote(source_id), *words)))}`"


def flaw(bypass: EmergencyBypass, now: datetime) -> str | None:
    """Continues a sentence that begins with the bypass."""
    needed = ("reason", "producer_approval", "consumer_approval")
    if absent := [name for name in needed if not getattr(bypass, name)]:
        return f"has no {' and no '.join(absent)}"
    if (bypass.producer_approval or "").casefold() == (bypass.consumer_approval or "").casefold():
        return f"has {bypass.producer_approval} approving for both sides"
    if current_time(bypass.fix_by) > now + _LONGEST_BYPASS:
        return f"runs until {bypass.fix_by}, which is more than 24 hours away"
    return None


def with_bypasses(
    findings: Iterable[Finding], sources: Iterable[BoundSource], head: Timeline | None, now: datetime
) -> tuple[list[Finding], tuple[Bypass, ...]]:
    """A bypass in force makes warnings of its source's errors. A faulty or expired one is an error."""
    reviewed = [item for source in sources for item in _reviewed(source, head, now)]
    bypasses = tuple(item for item in reviewed if isinstance(item, Bypass))
    in_force = {bypass.source_id: bypass for bypass in bypasses if not bypass.is_expired}
    softened = [_softened(finding, in_force.get(finding.source_id or "")) for finding in findings]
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
            message = f"the bypass of {source.source_id} expired at {moment(fix_by)}"
            fix = f"Undo the change or bring the contract up to date, then run {clear}."
            yield Finding(written.place, "bypass-expired", "error", message, fix, source.source_id)


def _softened(finding: Finding, bypass: Bypass | None) -> Finding:
    if bypass is None or finding.severity != "error":
        return finding
    fix = f"The emergency bypass lets it through until {moment(bypass.fix_by)}. {finding.fix}"
    return replace(finding, severity="warning", fix=fix)


def _too_long(source: BoundSource, written: EmergencyBypass, head: Timeline | None) -> str | None:
    """A distant `fix_by` must not come into force on its last day."""
    if head is None:
        return None
    arrival = head.since(source.source_id, lambda past: written in _bypasses(past), enters_merges=True)
    if arrival and current_time(written.fix_by) > arrival.at + _LONGEST_BYPASS:
        return f"runs until {written.fix_by}, more than 24 hours after its commit at {moment(arrival.at)}"
    if arrival and arrival.is_cut_off:
        raise head.too_shallow(f"does not reach back to the bypass of {source.source_id}")
    return None


def _bypasses(source: BoundSource) -> list[EmergencyBypass]:
    return [bypass for definition in source.definitions for bypass in definition.bypasses]
