"""`seawall gates`"""

from typing import Annotated

import typer

from seawall.analysis.gates.review import DAYS_TO_REVIEW, GateReview, review_gates
from seawall.analysis.source_names import recorded_source
from seawall.cli import options
from seawall.cli.gates.review_report import describe_reviews
from seawall.cli.options import Format, ProjectFlags
from seawall.cli.results import print_result
from seawall.cli.unsynced import warn_if_unsynced

_SUBCOMMANDS = ("values", "promote", "demote")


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
        source_id = None if source is None else recorded_source(record, source, other_words=_SUBCOMMANDS)
        reviews = review_gates(record, now, days, source_id)
    rows = reviews[: limit or None]
    if output is Format.csv:
        header = GateReview._fields[:-1]
        print_result(output, (), header, [row[: len(header)] for row in rows])
    else:
        print_result(output, describe_reviews(reviews, source_id, days, limit, flags), (), rows)
    warn_if_unsynced(flags)
