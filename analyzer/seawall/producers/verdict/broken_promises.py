"""What an edit of the contract takes back ahead of the table, and would let through afterwards."""

from collections.abc import Iterator
from dataclasses import replace

from seawall.contracts.definitions import Definition
from seawall.producers.produced import ProducedColumn, ProducedTable
from seawall.producers.verdict.pairing import Match
from seawall.producers.verdict.table_changes import TableChange, TableComparison

_TEXTS = {
    "column-dropped": "is taken out of the contract",
    "not-null-dropped": "is no longer promised to be NOT NULL",
}


def broken_promises(published: Definition, proposed: Definition, match: Match) -> list[TableChange]:
    """Compares the published contract with a table that is just what the proposed one promises."""
    columns = tuple(_promised_columns(proposed, match))
    promised = ProducedTable(match.table.name, None, columns, proposed.place_of("fields"))
    open_ended = replace(published, additional_fields=True)
    return [
        _reworded(change)
        for change in TableComparison(open_ended, Match(match.schema, promised)).changes()
        if change.change_class == "breaking" and change.code not in ("type-unknown", "enum-label-removed")
    ]


def _promised_columns(contract: Definition, match: Match) -> Iterator[ProducedColumn]:
    real = TableComparison(contract, match)
    for path, field in contract.field_paths():
        column, data_type = real.column(path), match.schema.promised_type(field)
        # Where the promise is true, the real type is the more exact: `string` says nothing of a length.
        if column and (not data_type or column.could_be or match.schema.keeps(data_type, column)):
            data_type = column.data_type
        former = (path.removesuffix(field.name) + field.renamed_from,) if field.renamed_from else ()
        could_be = column.could_be if column else None
        yield ProducedColumn(path, data_type, field.nullable, field.place, former, could_be=could_be)


def _reworded(change: TableChange) -> TableChange:
    if change.code in _TEXTS:
        return change._replace(text=f"{change.step.column} {_TEXTS[change.code]}")
    return change._replace(text=f"in the contract, {change.text}")
