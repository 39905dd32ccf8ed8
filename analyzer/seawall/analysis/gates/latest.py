"""What each gate said when it last ran."""

from typing import NamedTuple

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
    count only while their event is open. The log is read directly: its view sorts every row. Run it with
    `record.scan`.
    """
    results, sources = record.log("gate_results"), record.log("sources")
    return f"""
        select results.*, entries.owner, coalesce(entries.slo_tier, 3) as slo_tier, entries.defined_in
        from (select * from {results} where {condition}) as results
        inner join (
            select source_id, layer, max(check_number) as check_number
            from {results} group by source_id, layer
        ) as latest
            on results.source_id = latest.source_id and results.layer = latest.layer
            and results.check_number = latest.check_number
        inner join (
            select source_id, revision, is_watched, owner, slo_tier, defined_in,
                row_number() over (partition by source_id order by revision desc) as recency
            from {sources}
        ) as entries on results.source_id = entries.source_id and entries.recency = 1
        left join (
            select distinct events.source_id, events.gate_name
            from {record.log("events")} as events
            left join {record.log("actions")} as actions
                on events.event_id = actions.event_id and actions.resolution is not null
            where events.gate_name is not null and actions.event_id is null
        ) as standing on results.source_id = standing.source_id and results.gate_name = standing.gate_name
        where entries.is_watched and (entries.revision <= results.revision or standing.gate_name is not null)
    """


def read_gate_findings(record: Record) -> list[GateFinding]:
    latest = latest_results_sql(record, "outcome in ('fail', 'error')")
    rows = record.scan(f"select {', '.join(GateFinding._fields)} from ({latest}) as findings")
    return sorted(map(GateFinding._make, rows), key=lambda finding: finding[:2])
