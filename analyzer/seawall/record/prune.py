"""`seawall prune`: deleting old heartbeats (quiet checks), builds, measurements and sightings."""

from datetime import datetime, timedelta
from functools import partial
from typing import Annotated

from seawall.core.clock import MAX_DAYS, utc_now
from seawall.core.phrases import counted, moment
from seawall.record.builds import has_builds, suspects_sql
from seawall.record.scopes import read_scopes
from seawall.terminal.options import DryRunOption, ProjectFlags, option
from seawall.terminal.output import emit
from seawall.warehouse.base import is_among
from seawall.warehouse.record import Record

BASELINE_DAYS = 57


def prune(
    older_than: Annotated[int, option("DAYS", "Keep this many days.", min=0, max=MAX_DAYS)] = 90,
    dry_run: DryRunOption = False,
    *,
    flags: ProjectFlags,
) -> None:
    """Delete old heartbeats, gate results, certifications and sightings of consumers.

    Events, actions, schemas and contracts are never deleted. Nor are a source's latest gate results and
    certification, the 57 days that baselines need, or a consumer's first and last sighting.

    Example: seawall prune --older-than 180 --dry-run
    """
    now = utc_now()
    before = now - timedelta(days=older_than)
    cutoff = measurement_cutoff(before, now)
    with flags.open_record(writable=not dry_run) as record:
        count = prune_heartbeats(record, before, dry_run=dry_run)
        results, value_sets = prune_measurements(record, cutoff, dry_run=dry_run)
        certifications = prune_certifications(record, cutoff, dry_run=dry_run)
        sightings = prune_sightings(record, before, dry_run=dry_run)
    verb = "Would delete" if dry_run else "Deleted"
    emit(f"{verb} {counted(count, 'heartbeat row')} from before {moment(before)}.\n")
    if results:
        deleted = f"{counted(results, 'gate result')} and {counted(value_sets, 'unused value set')}"
        emit(f"{verb} {deleted} from before {moment(cutoff)}.\n")
    if certifications:
        emit(f"{verb} {counted(certifications, 'certification')} from before {moment(cutoff)}.\n")
    if sightings:
        emit(f"{verb} {counted(sightings, 'consumer sighting')} from before {moment(before)}.\n")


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
    record.query(f"""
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
    key = partial(_key, record)
    of_layer, of_gate = key("source_id", "layer"), key("source_id", "gate_name")
    latest = f"select {key(of_layer, 'max(check_number)')} from {results} group by source_id, layer"
    failed = f"select source_id from {record.log_table('events')} where gate_name is not null"
    # A gate's last pass tells whether a failure that was accepted has ended.
    last_passes = f"""
        select {key(of_gate, "max(check_number)")} from {results}
        where outcome in ('pass', 'warn') and {is_among("source_id", failed)}
        group by source_id, gate_name
    """
    prunable = f"""
        from {results}
        where measured_at < {record.warehouse.literal(before)}
            and not {is_among(key(of_layer, "check_number"), latest)}
            and not {is_among(key(of_gate, "check_number"), last_passes)}
    """
    # Not every set that no result names: a run in progress may be reading a contract's own values.
    unused = f"""
        select pruned.value_set
        from (select value_set, count(*) as uses {prunable} group by value_set) as pruned
        {record.warehouse.left_join} (
            select value_set, count(*) as uses from {results} group by value_set
        ) as logged on pruned.value_set = logged.value_set
        {record.warehouse.where_joined("pruned.uses = logged.uses")}
    """
    ((count,),) = record.query(f"select count(*) {prunable}")
    ((set_count,),) = record.query(f"select count(*) from ({unused}) as unused") if count else [(0,)]
    if set_count and not dry_run:
        record.query(f"delete from {values} where {is_among('value_set', unused)}")
    if count and not dry_run:
        record.query(f"delete {prunable}")
    return int(count), int(set_count)


def prune_certifications(record: Record, before: datetime, *, dry_run: bool) -> int:
    """Returns how many rows were, or would be, deleted.

    A source keeps its latest run, and the latest that wrote its quarantine table: that one tells the next run
    whether there are rows to release.
    """
    certifications = record.log_table("certifications")
    key = partial(_key, record)
    last_run = key("source_id", "max(check_number)")
    kept = (
        f"select {last_run} from {certifications} where {runs} group by source_id"
        for runs in ("true", "kept_row_count is not null")
    )
    prunable = f"""
        from {certifications}
        where measured_at < {record.warehouse.literal(before)}
            and not {is_among(key("source_id", "check_number"), " union all ".join(kept))}
    """
    return _delete(record, prunable, dry_run=dry_run)


def prune_sightings(record: Record, before: datetime, *, dry_run: bool) -> int:
    """Returns how many rows were, or would be, deleted.

    Each build adds a row for each pin. Only a consumer's first and last sighting are ever read, so they stay.
    """
    sightings = record.log_table("sightings")
    key = partial(_key, record)
    consumer = key("source_id", "consumer_team", "contract_version", "seen_via")
    firsts, lasts = (
        f"select {key('consumer', moment)} from (select {consumer} as consumer, first_seen, last_seen "
        f"from {sightings}) as sightings group by consumer"
        for moment in ("min(first_seen)", "max(last_seen)")
    )
    prunable = f"""
        from {sightings}
        where last_seen < {record.warehouse.literal(before)} and first_seen is not null
            and not {is_among(key(consumer, "first_seen"), firsts)}
            and not {is_among(key(consumer, "last_seen"), lasts)}
    """
    return _delete(record, prunable, dry_run=dry_run)


def _key(record: Record, *parts: str) -> str:
    """One text for several values. A DELETE has no portable join, so it looks its rows up by these."""
    return " || '|' || ".join(f"coalesce({record.warehouse.syntax.as_text(part)}, '')" for part in parts)


def _delete(record: Record, prunable: str, *, dry_run: bool) -> int:
    """`prunable` is a FROM with its WHERE."""
    ((count,),) = record.query(f"select count(*) {prunable}")
    if count and not dry_run:
        record.query(f"delete {prunable}")
    return int(count)
