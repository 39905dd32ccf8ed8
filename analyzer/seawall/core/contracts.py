"""A contract, and the ways in which a table can break it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from seawall.core.schemas import Column, TableAddress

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
