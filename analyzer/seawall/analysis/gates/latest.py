"""What each gate said when it last ran."""

from typing import NamedTuple

from seawall.analysis.events import unresolved_sql
from seawall.warehouse.record import Record


class GateFinding(NamedTuple):
    """A gate whose latest outcome is `fail` or `error`."""

    source_id: str
    gate_name: str
    check_kind: str
    column_name: str | None
    mode: str
    outcome: str
    detail: str | None
    contract_version: str | None
    owner: str | None
    slo_tier: int
    defined_in: str | None


def latest_results_sql(record: Record, condition: str = "true") -> str:
    """The rows of each watched source's latest measurement that meet `condition`.

    A source that loses its last gate is never measured again, so results from before its entry last changed
    count only while their event is open. The log is read directly: its view sorts every row.
    """
    results, sources = record.log("gate_results"), record.log("sources")
    left_join, where_joined = record.warehouse.left_join, record.warehouse.where_joined
    failures = unresolved_sql(record, f"(select * from {record.log('events')} where gate_name is not null)")
    standing = f"select distinct source_id || ' ' || gate_name from ({failures}) as standing"
    is_in_force = (
        f"entries.revision <= results.revision or results.source_id || ' ' || gate_name in ({standing})"
    )
    return f"""
        select results.*, entries.owner, coalesce(entries.slo_tier, 3) as slo_tier, entries.defined_in
        from (
            select results.*
            from (select * from {results} where {condition}) as results
            {left_join} (
                select source_id, layer, max(check_number) as check_number
                from {results} group by source_id, layer
            ) as latest on results.source_id = latest.source_id and results.layer = latest.layer
            {where_joined("results.check_number = latest.check_number")}
        ) as results
        {left_join} (
            select source_id, revision, is_watched, owner, slo_tier, defined_in,
                row_number() over (partition by source_id order by revision desc) as recency
            from {sources}
        ) as entries on results.source_id = entries.source_id and entries.recency = 1
        {where_joined(f"results.source_id is not null and entries.is_watched and ({is_in_force})")}
    """


def read_gate_findings(record: Record) -> list[GateFinding]:
    latest = latest_results_sql(record, "outcome in ('fail', 'error')")
    rows = record.query(f"select {', '.join(GateFinding._fields)} from ({latest}) as findings")
    return sorted(map(GateFinding._make, rows), key=lambda finding: finding[:2])
