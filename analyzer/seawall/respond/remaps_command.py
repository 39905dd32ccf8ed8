"""`seawall remaps`"""

from typing import Annotated

from seawall.core.clock import utc_now
from seawall.core.events import SHORT_ID_LENGTH
from seawall.core.phrases import moment
from seawall.record.events import recorded_source
from seawall.record.registry import Remap, read_remaps
from seawall.respond.remaps import remove_remap
from seawall.terminal.document import Block, Line, Table, print_result
from seawall.terminal.options import ByOption, Format, FormatOption, ProjectFlags, actor, argument, option


def remaps(
    source: Annotated[str | None, argument("SOURCE", "Only this source's.")] = None,
    remove: Annotated[str | None, option("OLD", "Stop giving a column under this old name.")] = None,
    by: ByOption = None,
    output: FormatOption = Format.table,
    *,
    flags: ProjectFlags,
) -> None:
    """List the old column names that seawall.source() keeps, or remove one.

    Example: seawall remaps
    Example: seawall remaps billing.invoices --remove amount
    """
    with flags.open_record(writable=remove is not None) as record:
        source = None if source is None else recorded_source(record, source)
        if remove is None:
            rows = read_remaps(record, source)
        else:
            rows = remove_remap(record, source, remove, actor(by), utc_now())
    report = [_listing(rows)] if remove is None else map(_removal, rows)
    print_result(output, report, Remap._fields, rows)


def _listing(rows: list[Remap]) -> Block:
    if not rows:
        return Line("No column is remapped.")
    cells = [
        [source_id, old, new, event_id[:SHORT_ID_LENGTH], moment(at), by]
        for source_id, old, new, event_id, at, by in rows
    ]
    return Table(("Source", "Old name", "Column", "Event", "Since", "By"), cells, wrapping=("Since", "By"))


def _removal(remap: Remap) -> Block:
    text = f"{remap.old_name} in {remap.source_id}. Models must now call it {remap.new_name}."
    return Line(text, label="Removed", tone="bold")
