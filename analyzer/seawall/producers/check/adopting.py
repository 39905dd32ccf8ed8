"""A contract brought into line with the table that a producer's inputs give."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from seawall.contracts.adoption import (
    LiveSchema,
    adopted,
    checked_renames,
    renamed,
    with_field,
    with_nullability,
)
from seawall.contracts.binding import BoundSource
from seawall.contracts.changes.differences import differences, needed_bump
from seawall.contracts.definitions import Definition, Field
from seawall.contracts.versions import Bump, bumped, version_numbers
from seawall.core.errors import InputError
from seawall.core.tables import ignore_pattern
from seawall.core.types import parse_type
from seawall.producers.check.announcements import Step, announced_renames, announced_version
from seawall.producers.check.pairing import Tables, labels
from seawall.producers.check.table_changes import TableChange, TableComparison, table_dropped
from seawall.producers.produced import ProducedSchema


def compare_source(
    source: BoundSource, contract: Definition, schemas: Sequence[ProducedSchema], renames: Mapping[str, str]
) -> TableComparison:
    found = Tables(schemas).find(source)
    if len(found) != 1:
        cause = f"could be {labels(found)}" if found else "is no table of these inputs"
        fix = "" if found else " For a dropped table, use `seawall contract announce --retire`."
        raise InputError(f"{source.source_id} {cause}. Add `relation: schema.table` to its contract.{fix}")
    comparison = TableComparison(contract, found[0], source.registry.get("ignore_columns", ()))
    asked = checked_renames(contract, _live(comparison), renames)
    return replace(comparison, declared_renames=announced_renames(source) | asked)


def changes_to_announce(
    source: BoundSource, contract: Definition, schemas: Sequence[ProducedSchema], renames: Mapping[str, str]
) -> list[TableChange]:
    tables = Tables(schemas)
    if not tables.find(source) and (place := tables.dropped_at(source)):
        return [table_dropped(place)]
    changes = compare_source(source, contract, schemas, renames).changes()
    return [change for change in changes if change.step.kind != "add" and change.code != "type-unknown"]


def adopt_table(comparison: TableComparison) -> tuple[Definition, list[Step]]:
    """With the steps that lead to it."""
    steps = [change.step for change in comparison.changes()]
    columns = {path: column for path, _, column in comparison.paired()}
    contract = renamed(comparison.contract, comparison.renames())
    retyped = {step.column for step in steps if step.kind == "retype"}
    # A type that was only guessed from values does not replace one that they fit.
    kept = {c.name for path, c in columns.items() if (c.could_be or not c.data_type) and path not in retyped}
    # Nor does a translation replace the producer's own spelling.
    schema = comparison.match.schema
    kept |= {
        column.name
        for _, field, column in comparison.paired()
        if (text := schema.promised_type(field))
        and schema.translated(text) != text
        and schema.keeps(text, column)
    }
    contract = adopted(contract, _live(comparison), lambda path: path not in kept)
    for step in steps:
        column = columns.get(step.column)
        if column and step.kind in ("nullable", "not_null"):
            contract = with_nullability(contract, column.as_column())
        elif column and (names := parse_type(step.target, comparison.match.schema.dialect).labels):
            contract = _with_labels(contract, column.name, names)
        elif step.kind == "rename_table":
            contract = replace(contract, registry={**contract.registry, "relation": comparison.match.label})
    return contract, steps


def least_version(new: Definition, comparison: TableComparison, *, is_major: bool) -> str | None:
    """The lowest that `seawall check` accepts. None if nothing changes."""
    old, changes = comparison.contract, comparison.changes()
    if new == old:
        return None
    is_major = is_major or any(change.change_class == "breaking" for change in changes)
    bumps: list[Bump] = ["major" if is_major else "minor", needed_bump(differences(old, new)) or "minor"]
    announced = announced_version(old, [change.step for change in changes], comparison.match.schema.dialect)
    return max(announced or "0", *(bumped(old.contract_version or "", b) for b in bumps), key=version_numbers)


def _with_labels(contract: Definition, path: str, names: frozenset[str]) -> Definition:
    def change(field: Field) -> Field:
        if field.accepted_values is None:
            return field
        kept = [value for value in field.accepted_values if value is None or str(value) in names]
        return replace(field, accepted_values=(*kept, *sorted(names - set(map(str, kept)))))

    return with_field(contract, path, change)


def _live(comparison: TableComparison) -> LiveSchema:
    columns = [column.as_column() for column in comparison.match.table.columns]
    return LiveSchema(columns, comparison.match.schema.dialect, ignore_pattern(comparison.ignored))
