"""Changes to one column of a contract, carried through to the keys, gates and examples that name it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from seawall.core.definitions import Definition, Field, Gate


def with_field(contract: Definition, path: str, change: Callable[[Field], Field | None]) -> Definition:
    """`change` gives the field that takes the place of the one at `path`, or None to remove it."""

    def rebuilt(fields: tuple[Field, ...], prefix: str) -> tuple[Field, ...]:
        members: list[Field | None] = []
        for field in fields:
            if prefix + field.name == path:
                members.append(change(field))
            elif field.fields:
                members.append(replace(field, fields=rebuilt(field.fields, f"{prefix}{field.name}.")))
            else:
                members.append(field)
        return tuple(member for member in members if member is not None)

    return replace(contract, fields=rebuilt(contract.fields, ""))


def renamed(contract: Definition, renames: Mapping[str, str]) -> Definition:
    """All at once, so that two columns can trade names. Each rename is from path to path."""

    def new_path(path: str) -> str:
        for old in sorted(renames, key=len, reverse=True):
            if is_within(path, old):
                return renames[old] + path[len(old) :]
        return path

    def rebuilt(fields: tuple[Field, ...], prefix: str) -> tuple[Field, ...]:
        new_prefix = prefix and new_path(prefix[:-1]) + "."
        return tuple(
            replace(
                field,
                name=new_path(prefix + field.name)[len(new_prefix) :],
                renamed_from=field.name if prefix + field.name in renames else field.renamed_from,
                fields=rebuilt(field.fields, f"{prefix}{field.name}."),
            )
            for field in fields
        )

    return _with_references(replace(contract, fields=rebuilt(contract.fields, "")), new_path)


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
