"""Why a quiet record may not mean that all is well. Every report leads with this, whatever its tiers."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from seawall.core.events import SourceStatus
from seawall.wording.phrases import age, command_line, counted, grouped, listed, shortened

_SOURCES_TO_CLOSE = 50


def check_warnings(sources: Sequence[SourceStatus], now: datetime) -> list[str]:
    """Empty only if a recent check completed and saw the sources."""
    declared = sorted((s for s in sources if s.is_declared), key=lambda s: (s.slo_tier, s.source_id))
    if not declared:
        return ["The last check saw no source: the dbt project declared none."]
    return [*_unseen(declared), *_overdue(declared, now)]


def _unseen(declared: list[SourceStatus]) -> Iterator[str]:
    if all(source.check_status != "checked" for source in declared):
        yield f"The last check saw no source: {_causes(declared)}."
    elif unseen := [source for source in declared if source.check_status == "not_checked"]:
        yield f"The last check did not see {_share(unseen, declared)}: {_causes(unseen)}."


def _overdue(declared: list[SourceStatus], now: datetime) -> Iterator[str]:
    overdue = [source for source in declared if source.is_overdue]
    checks = [source.last_checked_at for source in overdue if source.last_checked_at]
    # A source that no check has ever seen has been named already.
    if not checks and all(source.check_status == "not_checked" for source in overdue):
        return
    if checks and len(overdue) == len(declared):
        yield f"No source has been checked for {age(max(checks), now)}, so no later change shows here."
    else:
        yield f"Overdue for a check: {_share(overdue, declared)}."


def _share(some: list[SourceStatus], declared: list[SourceStatus]) -> str:
    return f"{len(some):,} of {counted(len(declared), 'source')} ({listed([s.source_id for s in some])})"


def _causes(sources: list[SourceStatus]) -> str:
    first, *others = grouped(
        sources, lambda source: source.check_detail or source.check_status.replace("_", " ")
    )
    return shortened(first.rstrip(".")) + (f", and {len(others):,} more" if others else "")


def closing_command(undeclared: Sequence[SourceStatus], flags: Sequence[str]) -> str:
    """For sources that are gone for good. A long list takes several turns."""
    names = [source.source_id for source in undeclared[:_SOURCES_TO_CLOSE]]
    note = ["--note", "removed from the dbt project"]
    if any(name.startswith("-") for name in names):
        return command_line("resolve", *note, *flags, "--", *names)
    return command_line("resolve", *names, *note, flags=flags)
