"""Deleting old heartbeats (rows of checks that found nothing), builds, measurements and sightings."""

from datetime import datetime, timedelta

from seawall.analysis.backfill.builds import has_builds, suspects_sql
from seawall.analysis.scopes import read_scopes
from seawall.warehouse.record import Record

BASELINE_DAYS = 57


def prune_heartbeats(record: Record, before: datetime, *, dry_run: bool) -> int:
    """Returns how many rows were, or would be, deleted. A build's row goes with those of its check."""
    checks, cutoff = record.log_table("checks"), record.warehouse.literal(before)
    # A source's status rests on the latest check that covered it and the latest completed one, however old.
    kept = {number for scope in read_scopes(record) for number in (scope.started, scope.completed) if number}
    prunable = f"""
        from {checks}
        where revision is null and checked_at < {cutoff}
            and check_number < {max(kept)} and check_number not in ({", ".join(map(str, kept))})
    """
    if not has_builds(record):
        return _delete(record, prunable, dry_run=dry_run)
    may_need_repair = f"""e.action = 'pause_and_alert' and e.event_id not in (
        select event_id from {record.log("actions")} where action = 'resolve' and acted_at < {cutoff}
    )"""
    prunable += f"and check_id not in (select check_id from ({suspects_sql(record, may_need_repair)}) as s)"
    count = _delete(record, prunable, dry_run=dry_run)
    if not dry_run:
        _prune_builds(record)
    return count


def _prune_builds(record: Record) -> None:
    """Only after their checks: a check without its build would read as a build that never finished."""
    builds, checks = record.log_table("builds"), record.log_table("checks")
    record.scan(f"""
        delete from {builds} as aged
        where not exists (select 1 from {checks} as checks where checks.check_id = aged.check_id)
            and (models is null or model_set not in (
                select model_set from {builds} where check_id in (select check_id from {checks})
            ))
    """)


def measurement_cutoff(before: datetime, now: datetime) -> datetime:
    return min(before, now - timedelta(days=BASELINE_DAYS))


def prune_measurements(record: Record, before: datetime, *, dry_run: bool) -> tuple[int, int]:
    """Returns how many results and value sets were, or would be, deleted."""
    results, values = record.log_table("gate_results"), record.log_table("gate_values")
    # A gate's last pass tells whether a failure that was accepted has ended.
    prunable = f"""
        from {results} as aged
        where aged.measured_at < {record.warehouse.literal(before)}
            and exists (
                select 1 from (
                    select source_id, layer, max(check_number) as check_number
                    from {results} group by source_id, layer
                ) as latest
                where latest.source_id = aged.source_id and latest.layer = aged.layer
                    and latest.check_number > aged.check_number
            )
            and not exists (
                select 1 from (
                    select source_id, gate_name, max(check_number) as check_number from {results}
                    where outcome in ('pass', 'warn') and source_id in (
                        select source_id from {record.log_table("events")} where gate_name is not null
                    )
                    group by source_id, gate_name
                ) as passes
                where passes.source_id = aged.source_id and passes.gate_name = aged.gate_name
                    and passes.check_number = aged.check_number
            )
    """
    # Not every set that no result names: a run in progress may be reading a contract's own values.
    unused = f"""
        select pruned.value_set
        from (select value_set, count(*) as uses {prunable} group by value_set) as pruned
        inner join (select value_set, count(*) as uses from {results} group by value_set) as logged
            on pruned.value_set = logged.value_set and pruned.uses = logged.uses
    """
    ((count,),) = record.scan(f"select count(*) {prunable}")
    ((set_count,),) = record.scan(f"select count(*) from ({unused}) as unused") if count else [(0,)]
    if set_count and not dry_run:
        record.scan(f"delete from {values} where value_set in ({unused})")
    if count and not dry_run:
        record.scan(f"delete {prunable}")
    return int(count), int(set_count)


def prune_certifications(record: Record, before: datetime, *, dry_run: bool) -> int:
    """Returns how many rows were, or would be, deleted.

    A source keeps its latest run, and the latest that wrote its quarantine table: that one tells the next run
    whether there are rows to release.
    """
    certifications = record.log_table("certifications")
    prunable = f"""
        from {certifications} as aged
        where aged.measured_at < {record.warehouse.literal(before)}
            and exists (
                select 1 from (
                    select source_id, max(check_number) as last_run,
                        max(case when kept_row_count is not null then check_number end) as last_written
                    from {certifications} group by source_id
                ) as latest
                where latest.source_id = aged.source_id and latest.last_run > aged.check_number
                    and coalesce(latest.last_written, latest.last_run) <> aged.check_number
            )
    """
    return _delete(record, prunable, dry_run=dry_run)


def prune_sightings(record: Record, before: datetime, *, dry_run: bool) -> int:
    """Returns how many rows were, or would be, deleted.

    Each build adds a row for each pin. Only a consumer's first and last sighting are ever read, so they stay.
    """
    sightings = record.log_table("sightings")
    prunable = f"""
        from {sightings} as aged
        where aged.last_seen < {record.warehouse.literal(before)}
            and exists (
                select 1 from (
                    select source_id, consumer_team, contract_version, seen_via,
                        min(first_seen) as first_seen, max(last_seen) as last_seen
                    from {sightings} group by source_id, consumer_team, contract_version, seen_via
                ) as spans
                where spans.source_id = aged.source_id and spans.consumer_team = aged.consumer_team
                    and coalesce(spans.contract_version, '') = coalesce(aged.contract_version, '')
                    and spans.seen_via = aged.seen_via
                    and spans.first_seen < aged.first_seen and spans.last_seen > aged.last_seen
            )
    """
    return _delete(record, prunable, dry_run=dry_run)


def _delete(record: Record, prunable: str, *, dry_run: bool) -> int:
    """`prunable` is a FROM with its WHERE."""
    ((count,),) = record.scan(f"select count(*) {prunable}")
    if count and not dry_run:
        record.scan(f"delete {prunable}")
    return int(count)
