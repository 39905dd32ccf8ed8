"""One event in the terminal."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from seawall.analysis.backfill.builds import Build
from seawall.analysis.histories import History
from seawall.cli.document import Block, Command, Heading, Line
from seawall.cli.options import ProjectFlags
from seawall.core.events import Event
from seawall.wording.events import describe_builds, diff_of, facts_of, steps_of, timeline_of
from seawall.wording.impact import ImpactLines
from seawall.wording.phrases import moment


def describe_event(
    event: Event, history: History, suspects: Sequence[Build], now: datetime, flags: ProjectFlags
) -> Iterator[Block]:
    yield Heading(f"{event.source_id}: {event.summary}")
    facts = {"Event": event.event_id} | facts_of(event, now)
    if impact := ImpactLines(flags.project_dir).of([event]):
        facts["Impact"] = impact
    width = max(map(len, facts)) + 1
    for key, value in facts.items():
        yield Line(value, 1, f"{key}:".ljust(width))

    before, after = diff_of(event, history)
    if before or after:
        yield Heading("Diff")
    if before:
        yield Line(before, 1, "-", "red")
    if after:
        yield Line(after, 1, "+", "green")

    yield Heading("Timeline")
    for at, text in timeline_of(event, history):
        yield Line(text, 1, moment(at))

    if suspects:
        yield Heading("Builds that may have taken the change")
        yield from (Line(text, 1) for text in describe_builds(suspects))

    if steps := steps_of(event, history, flags.words):
        yield Heading("Still to do" if event.is_resolved else "Choices")
        yield from (Command(purpose, command) if command else Line(purpose) for purpose, command in steps)
