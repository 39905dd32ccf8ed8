"""A contract brought into line with a table's columns. Whatever is still true of the table is kept."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from seawall.contracts.comparison import Contract, compare
from seawall.contracts.definitions import Definition, Field, Gate, nested
from seawall.contracts.odcs.vocabulary import checked_type
from seawall.contracts.type_names import unknown_type_name
from seawall.core.errors import InputError, did_you_mean
from seawall.core.tables import Column, TableAddress, resolve_names, with_nested_fields
from seawall.core.types import matches, parse_type
from seawall.warehouse.base import find_adapter

_ODCS_TYPE_KEYS = ("logicalType", "physicalType")


@dataclass(frozen=True)
class LiveSchema:
    columns: Sequence[Column]
    dialect: str
    ignore_pattern: str | None = None

    @cached_property
    def by_path(self) -> dict[str, Column]:
        return {column.name: column for column in with_nested_fields(self.columns, self.dialect)}

    @cached_property
    def positions(self) -> dict[str, int]:
        """By path in lower case."""
        return {path.lower(): position for position, path in enumerate(self.by_path)}

    def find(self, path: str) -> Column | None:
        return self.by_path.get(resolve_names([path], self.by_path).get(path, ""))

    def has_type(self, column: Column, type_text: str | None) -> bool:
        return matches(*(parse_type(text or "", self.dialect) for text in (type_text, column.data_type)))


def declared_path(contract: Definition, path: str) -> str | None:
    """As the contract spells it."""
    return resolve_names([path], dict(contract.field_paths())).get(path)


def checked_renames(contract: Definition, live: LiveSchema, asked: Mapping[str, str]) -> dict[str, str]:
    """The renames that a user declares, in the contract's own spelling."""
    renames, paths = dict[str, str](), dict(contract.field_paths())
    leaving, arriving = ({name.lower() for name in names} for names in (asked, asked.values()))
    for old, new in asked.items():
        path, flag = declared_path(contract, old), f"--rename {old}={new}"
        if path is None:
            raise InputError(f"{flag}: the contract has no column '{old}'.{did_you_mean(old, paths)}")
        if live.find(new) is None:
            fix = did_you_mean(new, live.by_path) or " Rename it in the table first."
            raise InputError(f"{flag}: the table has no column '{new}'.{fix}")
        if live.find(old) and old.lower() not in arriving:
            raise InputError(f"{flag}: the table still has '{old}'. Without --rename, '{new}' is added.")
        if (declared_path(contract, new) and new.lower() not in leaving) or new in renames.values():
            raise InputError(f"{flag}: the contract would have '{new}' twice. Leave this rename out.")
        renames[path] = new
    return renames


def found_renames(
    contract: Definition, live: LiveSchema, history: Iterable[tuple[str, str]]
) -> dict[str, str]:
    """The renames in `history`, oldest first, that lead from a lost column to an undeclared one."""
    latest = {path: path for path, _ in contract.field_paths() if live.find(path) is None}
    for old, new in history:
        latest |= {path: new for path, name in latest.items() if old.lower() in (name.lower(), path.lower())}
    return {
        path: _name_in(contract, name, live)
        for path, name in latest.items()
        if live.find(name) and not declared_path(contract, name)
    }


def adopted(contract: Definition, live: LiveSchema, is_wanted: Callable[[str], bool]) -> Definition:
    """With the columns and types of the table, for the paths that are wanted."""
    promises = tuple(Column(path, checked_type(f), f.nullable) for path, f in contract.field_paths())
    as_checked = Contract("", "", TableAddress("", "", ""), promises, ignore_pattern=live.ignore_pattern)
    for violation in compare(as_checked, live.columns, live.dialect).violations:
        path = violation.column_name or ""
        if not is_wanted(path):
            continue
        if declared := declared_path(contract, path):
            is_gone = violation.kind == "missing_column"
            contract = dropped(contract, declared) if is_gone else _retyped(contract, declared, live)
        elif holders := _spelled_out_in(contract, path, live):
            contract = _retyped(contract, holders[0], live)
        elif violation.kind == "unexpected_column":
            contract = _added(contract, live.by_path[path], live)
        # A struct's type and its list of fields may both name the field.
        for holder in _spelled_out_in(contract, path, live):
            contract = _retyped(contract, holder, live)
    return contract


def with_nullability(contract: Definition, column: Column) -> Definition:
    path = declared_path(contract, column.name) or ""
    return with_field(contract, path, lambda field: replace(field, nullable=column.is_nullable))


def in_live_order(contract: Definition, live: LiveSchema) -> Definition:
    fields = sorted(contract.fields, key=lambda f: live.positions.get(f.name.lower(), len(live.positions)))
    return replace(contract, fields=tuple(fields))


def with_columns(contract: Definition, columns: Sequence[Field]) -> Definition:
    """With exactly these columns, each named by its path. One that it has already keeps its constraints."""
    names = {column.name for column in columns}
    undone = {
        field.name: field.renamed_from
        for field in contract.fields
        if field.renamed_from and field.renamed_from in names and field.name not in names
    }
    contract = renamed(contract, undone)
    for path, _ in list(contract.field_paths()):
        if not any(is_within(name, path) for name in names):
            contract = dropped(contract, path)
    known = dict(contract.field_paths())

    def updated(new: Field) -> Field:
        field = replace(known.get(new.name, new), name=new.name, fields=())
        return replace(field, type=new.type, nullable=new.nullable, description=new.description)

    def as_tree(fields: Sequence[Field]) -> tuple[Field, ...]:
        return tuple(replace(field, fields=as_tree(field.fields)) for field in nested(fields))

    return replace(contract, fields=as_tree([updated(column) for column in columns]))


def _spelled_out_in(contract: Definition, path: str, live: LiveSchema) -> list[str]:
    """The declared structs around `path` whose type lists their fields."""
    return [
        holder
        for holder, field in contract.field_paths()
        if len(holder) < len(path)
        and is_within(path, holder)
        and parse_type(field.type or "", live.dialect).fields
    ]


def _retyped(contract: Definition, path: str, live: LiveSchema) -> Definition:
    if (column := live.find(path)) is None:
        return contract

    def change(field: Field) -> Field:
        was_text = matches(parse_type("string", live.dialect), parse_type(field.type or "", live.dialect))
        if was_text != live.has_type(column, "string"):
            # Bounds, lengths and patterns mean nothing on the other side of text.
            field = replace(field, min=None, max=None, exclusive_min=None, exclusive_max=None, pattern=None)
            field = replace(field, min_length=None, max_length=None, observed_min=None, observed_max=None)
            field = replace(field, observed_formats={}, observed_values=None, examples=())
        leftovers = {name: value for name, value in field.odcs.items() if name not in _ODCS_TYPE_KEYS}
        return replace(field, type=_type_text(column), odcs=leftovers)

    contract = with_field(contract, path, change)
    if not any(live.has_type(column, nesting) for nesting in ("object", "array")):
        for inner, _ in list(contract.field_paths()):
            if inner != path and is_within(inner, path) and live.find(inner) is None:
                contract = dropped(contract, inner)
    return contract


def _added(contract: Definition, column: Column, live: LiveSchema) -> Definition:
    own = live.positions[column.name.lower()]

    def joined(fields: tuple[Field, ...], prefix: str) -> tuple[Field, ...]:
        name = _name_in(contract, column.name, live)[len(prefix) :]
        positions = (live.positions.get((prefix + field.name).lower(), own) for field in fields)
        earlier = [at for at, position in enumerate(positions, 1) if position < own]
        new, at = Field(name=name, type=_type_text(column), nullable=column.is_nullable), max([0, *earlier])
        return (*fields[:at], new, *fields[at:])

    parent = declared_path(contract, column.parent) if column.parent else None
    if parent and dict(contract.field_paths())[parent].fields:
        return with_field(contract, parent, lambda f: replace(f, fields=joined(f.fields, f"{parent}.")))
    return replace(contract, fields=joined(contract.fields, ""))


def _name_in(contract: Definition, name: str, live: LiveSchema) -> str:
    """A contract in lower case stays so on a warehouse that folds names to upper case."""
    is_folded = name.isupper() and all(field.name == field.name.lower() for field in contract.fields)
    folds = (adapter := find_adapter(live.dialect)) and adapter.folds_to_upper_case
    return name.lower() if is_folded and folds and name.lower() not in live.by_path else name


def _type_text(column: Column) -> str | None:
    text = column.data_type or ""
    if text and unknown_type_name(text) is not None and re.fullmatch(r"[\w. ]+", text):
        return f'"{text}"'
    # Labels and the names of fields keep their case.
    return (text.lower() if re.fullmatch(r"[\w ]+(\([\d, ]+\))?[\w \[\]]*", text) else text) or None


def with_field(contract: Definition, path: str, change: Callable[[Field], Field | None]) -> Definition:
    """`change` gives the field that takes the place of the one at `path`, or None to remove it."""
    fields = _mapped(contract.fields, lambda at, field: change(field) if at == path else field)
    return replace(contract, fields=fields)


def _mapped(
    fields: tuple[Field, ...], change: Callable[[str, Field], Field | None], prefix: str = ""
) -> tuple[Field, ...]:
    """With `change` applied to each path and its field, at every depth."""
    members = []
    for field in fields:
        path = prefix + field.name
        if field.fields:
            field = replace(field, fields=_mapped(field.fields, change, f"{path}."))
        members.append(change(path, field))
    return tuple(filter(None, members))


def renamed(contract: Definition, renames: Mapping[str, str]) -> Definition:
    """All at once, so that two columns can trade names. Each rename is from path to path."""

    def new_path(path: str) -> str:
        for old in sorted(renames, key=len, reverse=True):
            if is_within(path, old):
                return renames[old] + path[len(old) :]
        return path

    def with_new_name(path: str, field: Field) -> Field:
        prefix = path.removesuffix(field.name)
        name = new_path(path)[len(prefix and new_path(prefix[:-1]) + ".") :]
        return replace(field, name=name, renamed_from=field.name if path in renames else field.renamed_from)

    return _with_references(replace(contract, fields=_mapped(contract.fields, with_new_name)), new_path)


def dropped(contract: Definition, path: str) -> Definition:
    contract = with_field(contract, path, lambda _: None)
    return _with_references(contract, lambda name: None if is_within(name, path) else name)


def is_within(path: str, ancestor: str) -> bool:
    """Whether it is that column, or a field inside it."""
    return f"{path}.".lower().startswith(f"{ancestor}.".lower())


def _with_references(contract: Definition, new_name: Callable[[str], str | None]) -> Definition:
    def all_or_none(names: tuple[str, ...]) -> tuple[str, ...]:
        # The rest of a composite key is not known to be unique.
        found = tuple(filter(None, map(new_name, names)))
        return found if len(found) == len(names) else ()

    def row(example: Mapping[str, Any]) -> dict[str, Any]:
        return {new: value for name, value in example.items() if (new := new_name(name))}

    gates = (
        _on_columns(gate, all_or_none(gate.columns))
        for gate in contract.quality_gates
        if all_or_none(gate.columns) or not gate.columns
    )
    return replace(
        contract,
        load_time_column=contract.load_time_column and new_name(contract.load_time_column),
        primary_key=all_or_none(contract.primary_key),
        quality_gates=tuple(gates),
        examples=tuple(filter(None, map(row, contract.examples))),
    )


def _on_columns(gate: Gate, columns: tuple[str, ...]) -> Gate:
    if columns == gate.columns:
        return gate
    is_named_by_columns = gate.name.lower() == "_".join([*gate.columns, gate.check]).lower()
    name = "_".join([*columns, gate.check]) if is_named_by_columns else gate.name
    return replace(gate, name=name, columns=columns)
