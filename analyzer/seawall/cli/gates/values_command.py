"""`seawall gates values`"""

from collections.abc import Iterator
from typing import Annotated

import typer

from seawall.analysis.gates.values import OffendingValue, OffendingValues, read_offending_values
from seawall.analysis.source_names import recorded_source
from seawall.cli import options
from seawall.cli.document import Block, Line, Table
from seawall.cli.options import Format, ProjectFlags
from seawall.cli.output import tell
from seawall.cli.results import print_result
from seawall.wording.phrases import moment

_SHOWN = 20


def values(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A source id or its table's name.")],
    gate: Annotated[
        str, typer.Argument(metavar="GATE", help="A gate that failed or warned in its last run.")
    ],
    limit: Annotated[
        int,
        typer.Option(
            min=0, max=10**9, metavar="N", help="Show at most N; 0 for all. The most frequent come first."
        ),
    ] = _SHOWN,
    output: options.FormatOption = Format.table,
    *,
    flags: ProjectFlags,
) -> None:
    """Show the values that break a gate.

    It reads them from the table under your own login, and stores nothing.

    Example: seawall gates values shop.customers email_pattern --limit 5
    """
    with flags.open_record() as record:
        source_id = recorded_source(record, source)
        found = read_offending_values(record, source_id, gate, limit or None)
    print_result(output, _describe(source_id, found), OffendingValue._fields, found.values)
    if found.has_more:
        tell(f"These are the first {limit:,}. For all of them, pass --limit 0.")


def _describe(source_id: str, found: OffendingValues) -> Iterator[Block]:
    fired = f"{source_id} {found.gate_name} fired at {moment(found.measured_at)}."
    if not found.values:
        yield Line(f"{fired} No row of the table breaks it now.")
        return
    yield Line(f"{fired} The table now has:")
    # The quotes show a blank value, and spaces around one.
    rows = [[f"{count:,}", "null" if value is None else f"'{value}'"] for value, count in found.values]
    yield Table(("Rows", "Value"), rows, wrapping=("Value",))
