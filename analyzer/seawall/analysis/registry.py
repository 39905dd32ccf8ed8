"""The registry, and the contracts in force, as dbt last recorded them."""

from dataclasses import dataclass

from seawall.core.contracts import Contract
from seawall.core.schemas import Column, TableAddress
from seawall.warehouse.record import Record


@dataclass(frozen=True)
class Registry:
    contracts: list[Contract]
    unowned_sources: list[str]
    problems: list[str]
    """What is wrong with its entries, each with place and fix."""


def read_registry(record: Record, source_id: str | None = None) -> Registry:
    is_wanted = "true" if source_id is None else f"source_id = {record.warehouse.literal(source_id)}"
    fields: dict[str, list[Column]] = {}
    for source, name, data_type, is_nullable in record.query(f"""
        select source_id, column_name, data_type, is_nullable from {record.view("contract_fields")}
        where is_current and {is_wanted}
        order by ordinal_position
    """):
        fields.setdefault(source, []).append(Column(name, data_type, is_nullable is not False))

    rows = record.query(f"""
        select source_id, r.slo_tier, r.owner, r.problems, r.ignore_pattern, c.contract_version,
            c.allows_additional_fields, c.defined_in, r.database_name, r.schema_name, r.table_name,
            r.external_location
        from {record.view("source_registry")} as r
        left join (select * from {record.view("contracts")} where is_current) as c using (source_id)
        where {is_wanted}
    """)
    registry = Registry([], [], [])
    for source, tier, owner, problems, ignored, version, is_open, defined_in, *table in sorted(rows):
        registry.problems.extend((problems or "").splitlines())
        if not owner:
            registry.unowned_sources.append(source)
        if version is not None:
            registry.contracts.append(
                Contract(
                    source_id=source,
                    version=version,
                    table=TableAddress(*table),
                    fields=tuple(fields.get(source, ())),
                    allows_additional_fields=is_open is not False,
                    ignore_pattern=ignored,
                    owner=owner,
                    slo_tier=tier,
                    defined_in=defined_in,
                )
            )
    return registry
