"""What the record knows of each watched source, apart from its events and contracts."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from seawall.analysis.source_reports import RegistryEntry, read_entries
from seawall.core.schemas import Column
from seawall.warehouse.record import Record


class Certification(NamedTuple):
    status: str
    reason: str | None
    measured_at: datetime
    row_count: int | None
    quarantined_row_count: int | None
    contract_version: str | None


@dataclass(frozen=True)
class SourceFacts:
    """Each is by source id."""

    entries: dict[str, RegistryEntry]
    columns: dict[str, list[Column]]
    certifications: dict[str, Certification]
    readers: dict[str, dict[str, datetime | None]]
    """When each team was last seen reading it, in a build or a query log."""


def read_source_facts(record: Record) -> SourceFacts:
    certifications = record.query(f"""
        select source_id, {", ".join(Certification._fields)} from {record.view("certifications")}
        where is_latest
    """)
    columns: dict[str, list[Column]] = defaultdict(list)
    for source_id, *column in record.query(f"""
        select source_id, column_name, data_type, is_nullable from {record.view("current_columns")}
        order by ordinal_position
    """):
        columns[source_id].append(Column(*column))
    readers: dict[str, dict[str, datetime | None]] = defaultdict(dict)
    for source_id, team, last_seen in record.query(f"""
        select source_id, min(consumer_team), max(last_seen) from {record.log("sightings")}
        group by source_id, lower(consumer_team)
    """):
        readers[source_id][team] = last_seen
    return SourceFacts(
        entries=read_entries(record),
        columns=dict(columns),
        certifications={row[0]: Certification._make(row[1:]) for row in certifications},
        readers=dict(readers),
    )
