"""`seawall gates`"""

from typing import Annotated

import typer

from seawall.analysis.gates.review import DAYS_TO_REVIEW, GateReview, review_gates
from seawall.cli import options
from seawall.cli.gates.review_report import describe_reviews
from seawall.cli.options import Format, ProjectFlags
from seawall.cli.results import print_result
from seawall.core.errors import InputError, did_you_mean
from seawall.warehouse.record import Record


def gates(
    source: Annotated[
        str | None,
        typer.Argument(metavar="[SOURCE]", help="A source id or its table's name. By default all."),
    ] = None,
    days: options.DaysOption = DAYS_TO_REVIEW,
    output: options.FormatOption = Format.table,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="Show at most N; 0 for all. It counts for each group of gates."
        ),
    ] = None,
    *,
    flags: ProjectFlags,
) -> None:
    """Review quality gates, and see which are ready to block.

    It shows how often each gate fired, and suggests a threshold.

    Example: seawall gates shop.orders --days 14
    Example: seawall gates promote shop.orders
    """
    now = options.now()
    with flags.open_record() as record:
        source_id = None if source is None else _recorded_source(record, source)
        reviews = review_gates(record, now, days, source_id)
    rows = reviews[: limit or None]
    if output is Format.csv:
        header = GateReview._fields[:-1]
        print_result(output, (), header, [row[: len(header)] for row in rows])
    else:
        print_result(output, describe_reviews(reviews, source_id, days, limit, flags), (), rows)


def _recorded_source(record: Record, name: str) -> str:
    known = sorted(row[0] for row in record.query(f"select distinct source_id from {record.log('sources')}"))
    matches = [name] if name in known else [s for s in known if f".{s}".lower().endswith(f".{name.lower()}")]
    if len(matches) > 1:
        raise InputError(f"'{name}' could be {' or '.join(matches)}. Give the whole source id.")
    if not matches:
        fix = did_you_mean(name, [*known, "promote", "demote"]) or " `seawall gates` lists those with gates."
        raise InputError(f"There is no source '{name}'.{fix}")
    return matches[0]
