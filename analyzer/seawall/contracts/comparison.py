"""A contract against a table's columns: every violation that can be told without reading the data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from seawall.core.errors import did_you_mean
from seawall.core.phrases import shortened
from seawall.core.rules import is_loader_column
from seawall.core.tables import Column, TableAddress, resolve_names, with_nested_fields
from seawall.core.types import hides_its_fields, known_type_names, matches, parse_type

ViolationKind = Literal[
    "missing_table", "missing_column", "type_mismatch", "nullability", "unexpected_column", "gate_failure"
]


class Violation(NamedTuple):
    source_id: str
    contract_version: str | None
    kind: ViolationKind
    column_name: str | None
    expected: str | None
    actual: str | None
    severity: Literal["error", "warning"]
    owner: str | None
    slo_tier: int
    defined_in: str | None


@dataclass(frozen=True)
class Contract:
    """The version in force for one source, with what the registry says of that source."""

    source_id: str
    version: str
    table: TableAddress
    fields: tuple[Column, ...]
    allows_additional_fields: bool = True
    ignore_pattern: str | None = None
    """Matches the lower-case names of columns that need not be declared."""
    owner: str | None = None
    slo_tier: int = 3
    defined_in: str | None = None
    other_version: "Contract | None" = None
    """While two major versions are live, the one that the table did not follow at the last check."""

    def violation(
        self, kind: ViolationKind, column_name: str | None, expected: str | None, actual: str | None
    ) -> Violation:
        is_tolerated = kind == "unexpected_column" and self.allows_additional_fields
        return Violation(
            source_id=self.source_id,
            contract_version=self.version,
            kind=kind,
            column_name=column_name,
            expected=expected,
            actual=actual,
            severity="warning" if is_tolerated else "error",
            owner=self.owner,
            slo_tier=self.slo_tier,
            defined_in=self.defined_in,
        )


@dataclass
class Comparison:
    violations: list[Violation] = field(default_factory=list)
    maybe_null: list[Column] = field(default_factory=list)
    """Live columns that are promised not null, but that the catalog calls nullable. That alone is no
    violation, because loaders and views call almost every column nullable."""
    problems: list[str] = field(default_factory=list)
    """Faults of the contract itself."""

    @property
    def is_kept(self) -> bool:
        return all(violation.severity != "error" for violation in self.violations)


def compare_either(
    contract: Contract, columns: Sequence[Column], dialect: str
) -> tuple[Contract, Comparison]:
    """While two major versions are live, the table may match either."""
    comparison = compare(contract, columns, dialect)
    if not comparison.is_kept and contract.other_version:
        other = compare(contract.other_version, columns, dialect)
        if other.is_kept:
            return contract.other_version, other
    return contract, comparison


def compare(contract: Contract, columns: Sequence[Column], dialect: str) -> Comparison:
    live = {column.name: column for column in with_nested_fields(columns, dialect)}
    # A path that the contract names itself wins over the same field in its struct's type.
    named = {promise.name for promise in contract.fields}
    declared = [
        promise
        for promise in with_nested_fields(contract.fields, dialect)
        if promise.parent is None or promise.name not in named
    ]
    paired = _pair(declared, live)

    result = Comparison()
    broken: set[str] = set()
    for promise in declared:
        column = paired.get(promise.name)
        if column is not None and column.is_nullable and not promise.is_nullable:
            result.maybe_null.append(column)
        if column is not None and _is_kept(promise.data_type, column.data_type, dialect):
            continue
        if column is not None:
            result.problems += _unknown_type_problem(contract, promise, dialect)
            violation = contract.violation("type_mismatch", column.name, promise.data_type, column.data_type)
        elif _may_be_hidden(promise, live, dialect):
            continue
        else:
            violation = contract.violation("missing_column", promise.name, promise.data_type, None)
        result.violations.append(violation)
        broken.add(promise.name.lower())

    # A struct that is gone, or is no struct any more, is one finding and not one more per field.
    result.violations = [
        violation
        for violation in result.violations
        if violation.kind != "missing_column"
        or broken.isdisjoint(_ancestors(str(violation.column_name).lower()))
    ]
    claimed = {column.name for column in paired.values()}
    result.violations += [
        contract.violation("unexpected_column", column.name, None, column.data_type)
        for column in _undeclared_columns(contract, declared, live, claimed)
        if (column.parent or "").lower() not in broken
    ]
    return result


def _pair(declared: list[Column], live: dict[str, Column]) -> dict[str, Column]:
    """A name in another case counts only where one field alone could mean the column."""
    names = resolve_names((promise.name for promise in declared), live)
    fields = Counter(promise.name.lower() for promise in declared)
    return {
        written: live[name] for written, name in names.items() if written == name or fields[name.lower()] == 1
    }


@lru_cache(maxsize=4096)
def _is_kept(promised_type: str | None, live_type: str | None, dialect: str) -> bool:
    if promised_type is None:
        return True
    return matches(parse_type(promised_type, dialect), parse_type(live_type or "", dialect))


def _unknown_type_problem(contract: Contract, promise: Column, dialect: str) -> list[str]:
    if promise.data_type is None or (parsed := parse_type(promise.data_type, dialect)).is_known:
        return []
    suggestion = did_you_mean(parsed.written_name, known_type_names(dialect))
    return [
        f"{contract.defined_in}: column '{promise.name}' of {contract.source_id} has the unknown type "
        f"'{promise.data_type}'.{suggestion or ' Write the type as the warehouse spells it.'}"
    ]


def _may_be_hidden(promise: Column, live: dict[str, Column], dialect: str) -> bool:
    holders = resolve_names(_ancestors(promise.name), live).values()
    return any(hides_its_fields(parse_type(live[name].data_type or "", dialect)) for name in holders)


def _undeclared_columns(
    contract: Contract, declared: list[Column], live: dict[str, Column], claimed: set[str]
) -> Iterator[Column]:
    if len(claimed) == len(live):
        return
    # A struct's other fields are undeclared only if the contract goes into that struct at all.
    entered = {ancestor for promise in declared for ancestor in _ancestors(promise.name.lower())}
    for column in live.values():
        name = column.name.lower()
        if column.name in claimed or name in entered or is_loader_column(name):
            continue
        if column.parent is not None and column.parent.lower() not in entered:
            continue
        if not (contract.ignore_pattern and re.fullmatch(contract.ignore_pattern, name)):
            yield column


def _ancestors(path: str) -> list[str]:
    return [path[: dot.start()] for dot in re.finditer(r"\.", path)] if "." in path else []


def describe_violation(violation: Violation) -> str:
    column = violation.column_name
    expected, actual = shortened(violation.expected or "", 100), shortened(violation.actual or "", 100)
    return {
        "missing_table": f"{expected}: {actual}",
        "missing_column": f"{column} is missing" + (f" (expected {expected})" if expected else ""),
        "type_mismatch": f"{column} is {actual}, expected {expected}",
        "nullability": f"{column} must not be null: {actual}",
        "unexpected_column": f"{column} ({actual}) is not in the contract",
        "gate_failure": f"gate {expected} failed: {shortened(violation.actual or '', 240)}",
    }[violation.kind]
