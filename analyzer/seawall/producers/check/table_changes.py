"""How a produced table differs from a contract, and the class of each difference."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Literal, NamedTuple

from seawall.contracts.adoption import is_within, renamed
from seawall.contracts.comparison import Contract, compare
from seawall.contracts.definitions import Definition, Field
from seawall.core.errors import Place
from seawall.core.rules import class_of
from seawall.core.tables import Column, TableAddress, ignore_pattern, resolve_names
from seawall.core.types import ParsedType, keeps_every_value, parse_type
from seawall.producers.check.announcements import Step
from seawall.producers.check.pairing import Match
from seawall.producers.produced import ProducedColumn, ProducedTable

_SEED_KINDS = {
    "column-dropped": "column_drop",
    "column-replaced": "column_drop",
    "column-renamed": "certain_rename",
    "column-undeclared": "column_add",
    "enum-label-added": "type_widen",
    "type-widened": "type_widen",
    "not-null-added": "not_null_added",
    "not-null-dropped": "not_null_dropped",
    **dict.fromkeys(("enum-label-removed", "type-changed", "type-narrowed"), "type_break"),
    **dict.fromkeys(("table-dropped", "table-missing", "table-renamed"), "table_drop"),
}
"""What dbt would record for each code. Any other is a mismatch with the contract."""

_BROKEN_PROMISE_TEXTS = {
    "column-dropped": "is taken out of the contract",
    "not-null-dropped": "is no longer promised to be NOT NULL",
}


class TableChange(NamedTuple):
    code: str
    step: Step
    text: str
    place: Place
    advice: str = ""
    """How to avoid the break altogether."""
    may_be: Step | None = None
    """The rename that a missing column looks like, where the input has no history to tell."""

    @property
    def change_class(self) -> Literal["breaking", "non_breaking"]:
        """A change that the check reports needs at least a minor version, so none is merely additive."""
        in_seed = class_of(_SEED_KINDS.get(self.code, "contract_mismatch"))
        return "breaking" if in_seed == "breaking" else "non_breaking"


@dataclass(frozen=True)
class TableComparison:
    contract: Definition
    match: Match
    ignored: Sequence[str] = ()
    declared_renames: Mapping[str, str] | None = None
    """For inputs that have no history, such as a migrated database."""

    def changes(self, before: Match | None = None) -> list[TableChange]:
        """`before` is the table at the ref. A column that may be added is no change."""
        found = list(self._table_renamed())
        for old, new in self.renames().items():
            step, text = Step("rename", old, new), f"is renamed to {new}"
            found.append(self._change("column-renamed", step, text, self.match.table.column(new)))
        found += self._violations(before)
        broken = {change.step.column.lower() for change in found if change.step.kind in ("drop", "retype")}
        for path, field, column in self.paired():
            earlier = before.table.column(path) if before else None
            found += self._nullability(path, field, column, earlier)
            if path.lower() in broken:
                continue
            # A column that did not keep this contract before is on its way back, or over to this major.
            promised = self.match.schema.promised_type(field)
            was_kept = earlier is not None and (
                promised is None or self.match.schema.keeps(promised, earlier)
            )
            found += self._labels(path, field, column) or self._since(
                earlier if was_kept else None, path, column
            )
            if before and was_kept and self._is_replaced(before.table, column):
                text = "is replaced by another column of that name, so its values may be lost"
                place = self.match.table.dropped_at(column.name) or column.place
                found.append(TableChange("column-replaced", Step("drop", path), f"{path} {text}", place))
        return found

    def renames(self) -> dict[str, str]:
        """From the contract's path to the table's."""
        paths, columns = dict(self.contract.field_paths()), self.match.table.columns
        present = resolve_names(paths, {column.name for column in columns})
        claimed = set(present.values())
        unclaimed = {column.name.lower(): column for column in columns if column.name not in claimed}
        successors = {old.lower(): new.lower() for old, new in (self.declared_renames or {}).items()}
        successors |= {old.lower(): name for name, column in unclaimed.items() for old in column.former_names}
        renames: dict[str, str] = {}
        for path in paths:
            is_lost = path not in present and not any(is_within(path, outer) for outer in renames)
            if is_lost and (column := unclaimed.pop(successors.get(path.lower(), ""), None)):
                renames[path] = column.name
        return renames

    def paired(self) -> Iterator[tuple[str, Field, ProducedColumn]]:
        columns = {column.name: column for column in self.match.table.columns}
        new_paths = dict(renamed(self.contract, self.renames()).field_paths())
        names = resolve_names(new_paths, columns)
        for (path, field), new_path in zip(self.contract.field_paths(), new_paths, strict=False):
            if new_path in names:
                yield path, field, columns[names[new_path]]

    def _table_renamed(self) -> Iterator[TableChange]:
        if old := self.match.renamed_from:
            table = self.match.table
            text = f"the table {old} is renamed to {self.match.label if '.' in old else table.name}"
            yield TableChange("table-renamed", Step("rename_table", target=table.name), text, table.place)

    def _violations(self, before: Match | None) -> Iterator[TableChange]:
        table, dialect, renames = self.match.table, self.match.schema.dialect, self.renames()
        fields = renamed(self.contract, renames).field_paths()
        promises = tuple(Column(path, self.match.schema.promised_type(field)) for path, field in fields)
        ignored = ignore_pattern(self.ignored)
        checked = Contract(
            "", "", TableAddress("", "", ""), promises, self.contract.additional_fields, ignored
        )
        old_paths = {column.name: path for path, _, column in self.paired()}
        for violation in compare(checked, [c.as_column() for c in table.columns], dialect).violations:
            name = violation.column_name or ""
            path, column = (
                old_paths.get(name, name),
                table.column(name) or table.column(name.partition(".")[0]),
            )
            if violation.kind == "missing_column":
                place = table.dropped_at(path)
                text = f"{path} is {'dropped' if place else 'in the contract, but not in the table'}"
                drop = TableChange("column-dropped", Step("drop", path), text, place or table.place)
                yield drop if place else drop._replace(may_be=self._likely_rename(path, before))
            elif violation.kind == "unexpected_column":
                if violation.severity == "error":
                    text = "is added, and the contract has `additional_fields: false`"
                    yield self._change("column-undeclared", Step("add", path), text, column)
            elif column and column.could_be is not None:
                if not column.fits(parse_type(violation.expected or "", dialect)):
                    text = f"holds values that are not {violation.expected}"
                    yield self._change(
                        "type-changed", Step("retype", path, violation.actual or ""), text, column
                    )
            elif column and self.match.schema.keeps(violation.expected or "", column):
                continue
            elif violation.actual is None:
                text = f"is promised as {violation.expected}, and its type could not be worked out"
                yield self._change("type-unknown", Step("retype", path), text, column)
            else:
                yield self._retyped(path, violation.expected or "", violation.actual, column)

    def _likely_rename(self, path: str, before: Match | None) -> Step | None:
        """To the column that stands in the missing one's place, if it has the promised type."""
        fields = {field.name: field for field in self.contract.fields}
        if path not in fields:
            return None
        paired = {promised: column.name for promised, _, column in self.paired()}
        names = list(fields)
        predecessor = paired.get(names[names.index(path) - 1], "") if path != names[0] else None
        columns = [column for column in self.match.table.columns if column.parent is None]
        heir = dict(zip([None, *(column.name for column in columns)], columns, strict=False)).get(predecessor)
        if heir is None or heir.name in paired.values() or (before and before.table.column(heir.name)):
            return None
        promised_type = self.match.schema.promised_type(fields[path]) or ""
        fits = heir.fits(self._parsed(promised_type)) or self.match.schema.keeps(promised_type, heir)
        return Step("rename", path, heir.name) if fits else None

    def _retyped(self, path: str, old: str, new: str, column: ProducedColumn | None) -> TableChange:
        before, after = self._parsed(old), self._parsed(new)
        before = before if before.is_known else self._parsed(self.match.schema.translated(old))
        code = _type_code(before, after)
        verb = {"type-narrowed": "narrows", "type-changed": "changes"}.get(code, "widens")
        text = f"{verb} from {old} to {new}"
        if before.labels and after.labels and before.labels != after.labels:
            text = _label_text(before.labels, after.labels)
        return self._change(code, Step("retype", path, new), text, column)

    def _nullability(
        self, path: str, field: Field, column: ProducedColumn, earlier: ProducedColumn | None
    ) -> Iterator[TableChange]:
        is_key = path.lower() in map(str.lower, self.contract.primary_key)
        was_null = earlier.is_nullable if earlier else None
        if column.is_nullable and (not field.nullable or (is_key and was_null is False)):
            text = "may be null, and the contract promises that it is not"
            yield self._change("not-null-dropped", Step("nullable", path), text, column)
        # A contract that does not mention nulls says nothing against a NOT NULL that was always there.
        is_news = "nullable" in field.places if was_null is None else was_null
        if column.is_nullable is False and field.nullable and not is_key and is_news:
            yield self._change("not-null-added", Step("not_null", path), "becomes NOT NULL", column)

    def _labels(self, path: str, field: Field, column: ProducedColumn) -> list[TableChange]:
        labels = self._parsed(column.data_type).labels
        accepted = frozenset(str(value) for value in field.accepted_values or () if value is not None)
        if not labels or not accepted or labels == accepted:
            return []
        code = "enum-label-added" if accepted < labels else "enum-label-removed"
        step = Step("retype", path, column.data_type or "")
        return [self._change(code, step, _label_text(accepted, labels), column)]

    def _since(self, earlier: ProducedColumn | None, path: str, column: ProducedColumn) -> list[TableChange]:
        """`string` holds for varchar(200) and for varchar(5), but going from one to the other loses data."""
        if not (earlier and earlier.data_type and column.data_type) or earlier.data_type == column.data_type:
            return []
        if column.could_be is not None:
            return []
        old, new = self._parsed(earlier.data_type), self._parsed(column.data_type)
        if (old.has_fields and new.has_fields) or (keeps_every_value(old, new) and old.labels == new.labels):
            return []
        return [self._retyped(path, earlier.data_type, column.data_type, column)]

    def _is_replaced(self, before: ProducedTable, column: ProducedColumn) -> bool:
        drop, earlier_drop = self.match.table.dropped_at(column.name), before.dropped_at(column.name)
        if drop and not (earlier_drop and _file(earlier_drop) == _file(drop)):
            return True
        heirs = self._heirs.get(column.name, ())
        if any(before.column(heir) is None for heir in heirs):
            return True
        # Columns that swap their names leave no new name behind.
        if (earlier := before.column(column.name)) is None:
            return False
        had, has = earlier.former_names, column.former_names
        since = has[len(had) :] if has[: len(had)] == had else has
        return any(before.column(name) not in (None, earlier) for name in since)

    @cached_property
    def _heirs(self) -> dict[str, list[str]]:
        """For each former name, the columns that had it and are now called otherwise."""
        heirs: dict[str, list[str]] = {}
        for column in self.match.table.columns:
            for name in set(column.former_names) - {column.name}:
                heirs.setdefault(name, []).append(column.name)
        return heirs

    def _parsed(self, type_text: str | None) -> ParsedType:
        return parse_type(type_text or "", self.match.schema.dialect)

    def _change(self, code: str, step: Step, text: str, column: ProducedColumn | None) -> TableChange:
        place = column.place if column and column.place.path else self.match.table.place
        return TableChange(code, step, f"{step.column} {text}", place)


def table_dropped(place: Place) -> TableChange:
    return TableChange("table-dropped", Step("retire"), "the table is dropped", place)


def _type_code(old: ParsedType, new: ParsedType) -> str:
    olds = old.alternatives or (old,)
    if any(keeps_every_value(member, new) for member in olds):
        return "enum-label-added" if old.labels and old.labels < new.labels else "type-widened"
    if old.labels and new.labels and old.labels - new.labels:
        return "enum-label-removed"
    is_same_kind = any((m.family, m.array_shape) == (new.family, new.array_shape) for m in olds)
    return "type-narrowed" if is_same_kind else "type-changed"


def _label_text(old: frozenset[str], new: frozenset[str]) -> str:
    moves = (("loses", old - new), ("gains", new - old))
    return " and ".join(
        f"{verb} the label{'s' * (len(labels) > 1)} {', '.join(map(repr, sorted(labels)))}"
        for verb, labels in moves
        if labels
    )


def _file(place: Place) -> tuple[str, ...]:
    """The ref's files are read from another folder. Prisma calls each one migration.sql."""
    return PurePath(place.path).parts[-2:]


def broken_promises(published: Definition, proposed: Definition, match: Match) -> list[TableChange]:
    """What an edit of the contract takes back ahead of the table, and would let through afterwards.

    It compares the published contract with a table that is just what the proposed one promises.
    """
    columns = tuple(_promised_columns(proposed, match))
    promised = ProducedTable(match.table.name, None, columns, proposed.place_of("fields"))
    open_ended = replace(published, additional_fields=True)
    return [
        _reworded(change)
        for change in TableComparison(open_ended, Match(match.schema, promised)).changes()
        if change.change_class == "breaking" and change.code not in ("type-unknown", "enum-label-removed")
    ]


def _promised_columns(contract: Definition, match: Match) -> Iterator[ProducedColumn]:
    for path, field in contract.field_paths():
        column, data_type = match.table.column(path), match.schema.promised_type(field)
        # Where the promise is true, the real type is the more exact: `string` says nothing of a length.
        if column and (not data_type or column.could_be or match.schema.keeps(data_type, column)):
            data_type = column.data_type
        former = (path.removesuffix(field.name) + field.renamed_from,) if field.renamed_from else ()
        could_be = column.could_be if column else None
        yield ProducedColumn(path, data_type, field.nullable, field.place, former, could_be=could_be)


def _reworded(change: TableChange) -> TableChange:
    if change.code in _BROKEN_PROMISE_TEXTS:
        return change._replace(text=f"{change.step.column} {_BROKEN_PROMISE_TEXTS[change.code]}")
    return change._replace(text=f"in the contract, {change.text}")
