"""`seawall gates`: the gates that need attention in full, and the quiet rest rolled up."""

import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated

from seawall.contracts.unsynced import warn_if_unsynced
from seawall.core.clock import utc_now
from seawall.core.phrases import counted, duration, grouped, listed, shortened
from seawall.gates.limits import amount, in_unit
from seawall.gates.review import ATTENTION, DAYS_TO_OBSERVE, DAYS_TO_REVIEW, GateReview, Status, review_gates
from seawall.record.events import recorded_source
from seawall.terminal.document import Block, Command, Heading, Line, Table, print_result
from seawall.terminal.options import DaysOption, Format, FormatOption, ProjectFlags, argument, option

_SUBCOMMANDS = ("values", "promote", "demote")
_SHOWN = 10
_SHOWN_OF_ONE_SOURCE = 25
_UNITS = {"rows": " rows", "ratio": " times the usual", "z": " deviations", "values": " changed values"}
_QUIET: dict[Status, str] = {
    "ready": "Ready to block",
    "observing": "Still observing",
    "blocking": "Blocking",
}

_BLOCKS = "▁▂▃▄▅▆▇█"
_ASCII = "_.-~=+*#"


def gates(
    source: Annotated[
        str | None, argument("SOURCE", "A source id or its table's name. By default all.")
    ] = None,
    days: DaysOption = DAYS_TO_REVIEW,
    output: FormatOption = Format.table,
    limit: Annotated[
        int | None, option("N", "Show at most N; 0 for all. It counts for each group of gates.", min=0)
    ] = None,
    *,
    flags: ProjectFlags,
) -> None:
    """Review quality gates, and see which are ready to block.

    It shows how often each gate fired, and suggests a threshold.

    Example: seawall gates shop.orders --days 14
    Example: seawall gates promote shop.orders
    """
    now = utc_now()
    with flags.open_record() as record:
        source_id = None if source is None else recorded_source(record, source, other_words=_SUBCOMMANDS)
        reviews = review_gates(record, now, days, source_id)
    rows = reviews[: limit or None]
    report = _report(reviews, source_id, days, limit, flags)
    # CSV has no place for the trend.
    print_result(output, report, GateReview._fields[:-1], [row[:-1] for row in rows], rows)
    warn_if_unsynced(flags)


def _report(
    reviews: list[GateReview], source_id: str | None, days: int, limit: int | None, flags: ProjectFlags
) -> Iterator[Block]:
    if not reviews:
        yield Line(
            f"No gate{f' of {source_id}' if source_id else ''} has results for its present settings. "
            "Gates come from a contract's fields and from `quality_gates`, and `dbt build` runs them."
        )
        return
    tally = Counter(review.status.replace("_", " ") for review in reviews)
    sources = source_id or counted(len({review.source_id for review in reviews}), "source")
    parts = ", ".join(f"{count:,} {status}" for status, count in tally.items())
    yield Line(
        f"{counted(len(reviews), 'gate')} of {sources}, last {counted(days, 'day')}: {parts}.", tone="bold"
    )

    most = (_SHOWN_OF_ONE_SOURCE if source_id else _SHOWN) if limit is None else limit or len(reviews)
    is_cut = False
    if troubled := [review for review in reviews if review.status in ATTENTION]:
        yield Heading("Needs attention")
        for review in troubled[:most]:
            yield from _in_full(review, flags)
        yield from _rolled_up(troubled[most:], "and {} more")
        is_cut = len(troubled) > most
    for status, title in _QUIET.items():
        if group := [review for review in reviews if review.status == status]:
            # Of many gates, those that only ever scored 0 have nothing to tune.
            shown = group if len(group) <= most else [review for review in group if review.max_score][:most]
            yield Heading(title)
            if shown:
                yield _table(shown, with_source=source_id is None)
            listed_here = {review[:2] for review in shown}
            rest = [review for review in group if review[:2] not in listed_here]
            yield from _rolled_up(rest, "and {} more" if shown else "{} in all")
            yield from _advice(status, group, shown, flags)
            is_cut = is_cut or bool(rest)
    if is_cut:
        yield Line("")
        yield Command("To list every gate", flags.command("gates", "--limit", "0", subject=source_id))


def _in_full(review: GateReview, flags: ProjectFlags) -> Iterator[Block]:
    is_urgent = review.mode == "block" and review.status in ("failing", "error")
    now = f": {shortened(review.last_detail or '', 240)}" if review.status != "noisy" else ""
    label = review.status.replace("_", " ").upper()
    title = f"{review.source_id} {review.gate_name} ({review.mode}){now}"
    yield Line(title, 1, label, "red" if is_urgent else "yellow")
    yield Line(_history(review), 2)
    if review.max_score is not None:
        yield Line(f"{chart(review.trend)}  {_range(review)}; threshold {review.threshold}.", 2)
    if review.check_kind == "silent_rename":
        yield Line(f"This is a finding. To block on it, give {review.column_name} a not_null gate.", 2)
    elif review.fired_runs and review.suggested_threshold:
        yield Line(_suggestion(review), 2)
    if review.mode == "observe" and review.check_kind != "silent_rename" and review.fired_runs:
        if review.days_observed < DAYS_TO_OBSERVE:
            return
        promote = partial(flags.command, "gates promote", review.gate_name, subject=review.source_id)
        if review.suggested_threshold and not review.threshold_with_outliers:
            yield Command("If that is normal", promote("--threshold", review.suggested_threshold))
        elif review.status == "noisy":
            yield Command("If it was right to fire", promote())
    elif is_urgent and review.status == "failing":
        yield Command("Next", flags.command("events", subject=review.source_id))


def _history(review: GateReview) -> str:
    observed = (
        f"Observed for {counted(review.days_observed, 'day')}" if review.days_observed else "Never evaluated"
    )
    verb = "Fired" if review.mode == "block" else "Would have fired"
    runs = f"{review.fired_runs:,} of {counted(review.runs, 'run')}"
    fired = f"{verb} in {runs}, on {counted(review.fired_days, 'day')}"
    sentences = [observed, fired if review.fired_runs else "", _unjudged(review)]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _unjudged(review: GateReview) -> str:
    errors = counted(review.error_runs, "error") if review.error_runs else ""
    skipped = f"{review.not_evaluated_runs:,} not evaluated" if review.not_evaluated_runs else ""
    return ", ".join(filter(None, (errors, skipped)))


def _suggestion(review: GateReview) -> str:
    suggested, widest = review.suggested_threshold, review.threshold_with_outliers
    if not widest:
        return f"Suggested: {suggested}, which allows all of that."
    if suggested == review.threshold:
        return f"The threshold suits the usual days. To allow the worst too: {widest}."
    return (
        f"Suggested: {suggested}, which takes the few worst days for incidents. To allow them too: {widest}."
    )


def _range(review: GateReview) -> str:
    if review.min_score is None or review.max_score is None:
        return "-"
    unit = review.unit or ""
    ends = dict.fromkeys(
        duration(score) if unit == "minutes" else in_unit(score, unit) if unit == "share" else amount(score)
        for score in (review.min_score, review.max_score)
    )
    noun = "" if review.check_kind == "sql" else _UNITS.get(unit, "")
    return " to ".join(ends) + (noun.removesuffix("s") if review.max_score == 1 else noun)


def _table(reviews: list[GateReview], *, with_source: bool) -> Table:
    def short(threshold: str | None) -> str:
        return (threshold or "-").removesuffix("_of_dow_baseline")

    def runs(review: GateReview) -> str:
        return ", ".join(filter(None, (f"{review.fired_runs:,}/{review.runs:,}", _unjudged(review))))

    rows = [
        [
            f"{review.source_id} {review.gate_name}" if with_source else review.gate_name,
            f"{review.days_observed:,}",
            runs(review),
            _range(review),
            chart(review.trend, width=10),
            short(review.threshold),
            short(review.suggested_threshold) + ("*" if review.threshold_with_outliers else ""),
        ]
        for review in reviews
    ]
    header = ("Gate", "Days", "Fired", "Seen", "Trend", "Limit", "Suggested")
    return Table(header, rows, wrapping=("Gate", "Fired", "Seen"))


def _rolled_up(reviews: list[GateReview], wording: str) -> Iterator[Block]:
    if reviews:
        by_source = grouped(reviews, lambda review: review.source_id)
        sources = listed([f"{source_id} ({len(found):,})" for source_id, found in by_source.items()], 5)
        yield Line(f"{wording.format(f'{len(reviews):,}')}: {sources}", 1)


def _advice(
    status: Status, group: list[GateReview], shown: list[GateReview], flags: ProjectFlags
) -> Iterator[Block]:
    if any(review.threshold_with_outliers for review in shown):
        yield Line("A suggestion with * takes the few worst days for incidents, and would fire on them.", 1)
    if status == "ready":
        for source_id in list(grouped(group, lambda review: review.source_id))[:3]:
            yield Command("To promote them", flags.command("gates promote", subject=source_id))
    elif status == "observing":
        yield Line(f"A gate is ready after {DAYS_TO_OBSERVE} quiet days, if it was evaluated on most.", 1)


def chart(points: Sequence[float | None], width: int = 14) -> str:
    """Oldest first, from zero to the highest score. A gap is a time without a score."""
    step = math.ceil(len(points) / width) or 1
    groups = (points[max(end - step, 0) : end] for end in range(len(points), 0, -step))
    peaks = [max((point for point in group if point is not None), default=None) for group in groups][::-1]
    scores = [peak for peak in peaks if peak is not None]
    floor, ceiling = min([0, *scores]), max([0, *scores])
    marks = _marks()
    scale = (len(marks) - 1) / ((ceiling - floor) or 1)
    return "".join(
        " " if peak is None else marks[math.ceil(round((peak - floor) * scale, 6))] for peak in peaks
    ).rstrip()


def _marks() -> str:
    try:
        _BLOCKS.encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:
        return _ASCII
    return _BLOCKS
