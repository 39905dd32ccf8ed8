"""What a message format's own rules found, as changes to the table: one for each field."""

from collections.abc import Sequence

from seawall.producers.findings import Finding
from seawall.producers.verdict.steps import Step
from seawall.producers.verdict.table_changes import TableChange, TableComparison


def with_format_breaks(
    changes: Sequence[TableChange],
    breaks: Sequence[Finding],
    announced: Sequence[Step],
    table: TableComparison | None,
) -> list[TableChange]:
    """A break joins the change to its field. Alone, it passes under any announcement that names the field."""
    merged = list(changes)
    for found in breaks:
        column = found.column_name or ""
        twins = [at for at, change in enumerate(merged) if _is_about(change.step, column)]
        if not twins:
            named = (step for step in announced if not column or _is_about(step, column))
            step = Step("retire") if found.code == "message-removed" else next(named, _step(found, table))
            merged.append(TableChange(found.code, step, found.message, found.place, found.fix))
            continue
        at = min(twins, key=lambda position: merged[position].change_class != "breaking")
        twin = merged[at]
        merged[at] = twin._replace(
            code=twin.code if twin.change_class == "breaking" else found.code,
            text=f"{twin.text}. It {found.message.removeprefix(column or 'the message').strip()}",
            advice=twin.advice if found.fix in twin.advice else f"{twin.advice} {found.fix}".strip(),
        )
    return merged


def _is_about(step: Step, column: str) -> bool:
    names = (step.column, step.target) if step.kind == "rename" else (step.column,)
    return column.lower() in map(str.lower, names) or (not column and step.column == "*")


def _step(found: Finding, table: TableComparison | None) -> Step:
    """What to announce, where the table's columns show no change."""
    name = found.column_name or "*"
    if table is None or name not in dict(table.contract.field_paths()):
        return Step("add", name)
    column = table.column(name)
    # Under a new number, a field is another one of the same name.
    if column is None or found.code == "protobuf-field-removed":
        return Step("drop", name)
    return Step("retype", name, column.data_type or "object")
