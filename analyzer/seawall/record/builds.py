"""Which builds read a source, and which of them may have taken a change before any check saw it."""

import json
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from seawall.warehouse.record import Record

_FIRST_FORMAT = 2


class Build(NamedTuple):
    invocation_id: str
    started_at: datetime
    finished_at: datetime | None
    """None if it was killed, or is still running."""
    models: list[str] | None
    """The unique ids of the source's readers that it built. None where the log cannot say."""


class Readers(NamedTuple):
    """The models and snapshots downstream of a source."""

    unique_ids: Collection[str]
    names: Collection[str]
    """The log knows only the names of those that a pause held."""
    are_all_known: bool

    def with_nodes(self, nodes: Iterable[Mapping[str, str]] | None) -> "Readers":
        """`nodes` are those of dbt's manifest, if it has the source."""
        return self if nodes is None else Readers({node["unique_id"] for node in nodes}, self.names, True)

    def among(self, built: Iterable[str]) -> list[str]:
        return [
            unique_id
            for unique_id in built
            if not self.are_all_known or unique_id in self.unique_ids or model_name(unique_id) in self.names
        ]

    @property
    def is_empty(self) -> bool:
        return self.are_all_known and not self.unique_ids and not self.names


def model_name(unique_id: str) -> str:
    return unique_id.split(".")[2]


def has_builds(record: Record) -> bool:
    return record.format_version >= _FIRST_FORMAT


def logged_readers(record: Record, source_id: str) -> Readers:
    rows = record.query(f"""
        select model_count, models from {record.log("pauses")} where {record.of_source(source_id)}
        order by revision desc limit 1
    """)
    names = json.loads(rows[0][1] or "[]") if rows else []
    return Readers((), set(names), are_all_known=bool(rows) and rows[0][0] == len(names))


def suspects_sql(record: Record, of_events: str) -> str:
    """The builds that were running at some time between the last check without a change and its detection.

    One that ended with an unchanged catalog is clear of a schema change. One that never finished is taken to
    have run for a day. A gate on a destination is measured after its own build, so that one counts too.
    macros/builds/suspect_builds.sql has the same rule.
    """
    left_join = record.warehouse.left_join
    is_suspect = f"""
        c.is_build and e.detected_at is not null
        and (e.gate_name is not null or not coalesce(b.is_unchanged, false))
        and case when c.check_id = e.check_id then e.gate_layer = 'curated' else
            (c.checked_at < e.detected_at or c.checked_at <= e.last_unchanged_at)
            and coalesce(b.finished_at, c.checked_at + interval '1 day') >= e.last_unchanged_at
        end
        and (
            b.check_id is not null
            or c.stage = 'completed' and c.checked_at >= (
                select min(applied_at) from {record.log("format")} where format_version >= {_FIRST_FORMAT}
            )
        )
    """
    return f"""
        select distinct * from (
            select c.check_id, c.checked_at, b.finished_at, b.model_set
            from (select * from {record.log("checks")} where is_build) as c
            {left_join} {record.log("builds")} as b on b.check_id = c.check_id
            {left_join} (
                select distinct check_id, gate_name, gate_layer, last_unchanged_at, detected_at
                from {record.log("events")} as e where {of_events}
            ) as e on true
            {record.warehouse.where_joined(is_suspect)}
        ) as suspects
    """


def suspect_builds(record: Record, of_events: str, readers: Readers) -> list[Build]:
    """Oldest first. `of_events` calls the log's events `e`."""
    if not has_builds(record) or readers.is_empty:
        return []
    rows = record.query(suspects_sql(record, of_events) + " order by 2, 1")
    sets = _model_sets(record, readers) if rows else {}
    builds = [Build(check, start, end, sets.get(model_set)) for check, start, end, model_set in rows]
    return [build for build in builds if build.models != []]


def last_sound_build(
    record: Record, before: datetime, readers: Readers, to_repair: Collection[str]
) -> datetime | None:
    """When the source was last read before then, and each model that is to be repaired last built."""
    starts = _starts(record, "max", f"< {record.warehouse.literal(before)}", readers)
    unknown = max((at for at, models in starts if models is None), default=None)
    by_model = {unique_id: at for at, models in starts for unique_id in models or ()}
    latest = max(by_model.values(), default=unknown)
    return min(filter(None, [latest, *map(by_model.get, to_repair)]), default=None)


def next_build(record: Record, since: datetime, readers: Readers) -> datetime | None:
    """When a build next read the source, or may have."""
    starts = _starts(record, "min", f">= {record.warehouse.literal(since)}", readers)
    return next((at for at, models in starts if models != [] or readers.is_empty), None)


def _starts(
    record: Record, aggregate: str, condition: str, readers: Readers
) -> list[tuple[datetime, list[str] | None]]:
    """For each set of models, oldest first: one start of a build of it, and the readers in it."""
    join = f"left join {record.log('builds')} as b on b.check_id = c.check_id" if has_builds(record) else ""
    model_set = "b.model_set" if join else record.warehouse.syntax.as_text("null")
    rows = record.query(f"""
        select {aggregate}(checked_at), model_set
        from (
            select c.checked_at, {model_set} as model_set
            from {record.log("checks")} as c {join}
            where c.stage = 'completed' and c.is_build and c.checked_at {condition}
        ) as builds
        group by model_set
        order by 1
    """)
    sets = _model_sets(record, readers) if join else {}
    return [(at, sets.get(model_set)) for at, model_set in rows]


def _model_sets(record: Record, readers: Readers) -> dict[str, list[str]]:
    rows = record.query(f"select model_set, models from {record.log('builds')} where models is not null")
    return {model_set: readers.among(json.loads(models)) for model_set, models in rows}
