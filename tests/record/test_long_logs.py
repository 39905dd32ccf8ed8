"""Pruning and reading log tables that are filled directly. It needs no dbt run."""

from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import duckdb
import pytest

from seawall.core.errors import InputError
from seawall.dbt_project.macros import Macros
from seawall.dbt_project.target import Target
from seawall.record.events import full_reference, recorded_source
from seawall.record.prune import delete_rows, old_certifications, old_sightings
from seawall.record.violations import read_gate_findings
from seawall.warehouse.base import connect
from seawall.warehouse.record import Record


@contextmanager
def empty_record(warehouse, *tables):
    with duckdb.connect() as scratch:
        definitions = Macros(scratch).log_tables()
    target = Target("shop", Path.cwd(), "prod", "profiles.yml", warehouse.profile_output())
    with connect(target, writable=True) as connection:
        connection.query("create schema if not exists long_logs")
        for name in (*tables, "revisions"):
            connection.query(f"drop table if exists long_logs.seawall_log_{name}")
            connection.query(f"create table long_logs.seawall_log_{name} ({definitions[name]})")
        yield Record(connection, "long_logs", "prod", {})


def test_pruning_keeps_each_consumers_first_and_last_sighting(warehouse):
    def at(day):
        return day and datetime.fromisoformat(f"2031-04-{day:02}")

    # Each with whether it is deleted.
    sightings = [
        *((("finance", "1", "build", day, day), day in (2, 3)) for day in (1, 2, 3, 21, 22)),
        *((("finance", "2", "build", day, day), day == 3) for day in (2, 3, 4)),
        (("growth", "1", "build", 2, 2), False),
        (("finance", None, "query_log", 2, 4), False),
        (("finance", None, "query_log", 3, 5), True),
        (("finance", None, "query_log", 4, 6), False),
        (("finance", None, "query_log", None, None), False),
    ]
    rows = {("shop.orders", *row[:3], at(row[3]), at(row[4])): is_deleted for row, is_deleted in sightings}
    with empty_record(warehouse, "sightings") as record:
        log, literal = record.log("sightings"), record.warehouse.literal
        selects = (f"select {', '.join(map(literal, row))}" for row in rows)
        record.query(f"insert into {log} {' union all '.join(selects)}")

        assert delete_rows(record, old_sightings(record, at(20)), dry_run=True) == 4
        assert set(record.query(f"select * from {log}")) == set(rows)
        assert delete_rows(record, old_sightings(record, at(20)), dry_run=False) == 4
        assert set(record.query(f"select * from {log}")) == {row for row in rows if not rows[row]}


def test_pruning_keeps_the_latest_certification_and_the_last_that_wrote_a_quarantine_table(warehouse):
    with empty_record(warehouse, "certifications") as record:
        log = record.log("certifications")
        record.query(f"""
            insert into {log} (source_id, check_number, layer, kept_row_count, measured_at) values
                ('a', 1, 'raw', 0, '2031-04-01'), ('a', 2, 'raw', 7, '2031-04-02'),
                ('a', 3, 'raw', null, '2031-04-03'), ('a', 4, 'raw', null, '2031-04-21'),
                ('a', 5, 'raw', null, '2031-04-22'), ('b', 1, 'raw', null, '2031-04-01'),
                ('b', 2, 'raw', null, '2031-04-02'), ('b', 2, 'curated', null, '2031-04-02')
        """)
        before = datetime.fromisoformat("2031-04-20")
        assert [
            delete_rows(record, old_certifications(record, before), dry_run=dry) for dry in (True, False)
        ] == [3, 3]
        kept = record.query(f"select source_id, check_number from {log} order by 1, 2")
        assert kept == [("a", 2), ("a", 4), ("a", 5), ("b", 2), ("b", 2)]


def test_a_table_s_name_stands_for_a_source_only_if_nothing_else_fits(warehouse):
    with empty_record(warehouse, "sources", "events") as record:
        record.query(f"""
            insert into {record.log_table("sources")} (source_id, revision, is_watched) values
                ('old.orders', 1, true), ('old.orders', 2, false), ('shop.orders', 2, true),
                ('crm.notes', 1, true), ('web.notes', 1, true), ('ads.ad', 1, true)
        """)
        record.query(f"insert into {record.log_table('events')} (event_id) values ('ad12345678')")
        named = [full_reference(record, name) for name in ("orders", "OLD.orders", "ads.ad", "ad1")]
        assert named == ["shop.orders", "old.orders", "ads.ad", "ad1"]
        assert recorded_source(record, "ad") == "ads.ad"
        for find, name, message in [
            (full_reference, "notes", "could be crm.notes or web.notes"),
            (full_reference, "ad", "could be ads.ad or the start of an event id"),
            (recorded_source, "ad123456", "is an event"),
        ]:
            with pytest.raises(InputError, match=message):
                find(record, name)


def test_postgres_does_not_read_the_gate_results_again_for_each_source(postgres_warehouse):
    with empty_record(postgres_warehouse, "gate_results", "sources", "events", "actions") as record:
        record.query(f"""
            insert into {record.log_table("sources")} (revision, source_id, is_watched)
            select 1, 'shop.table_' || source, true from generate_series(1, 100) as source;
            insert into {record.log("gate_results")} (
                check_number, revision, source_id, gate_name, layer, outcome
            )
            select run, 1, 'shop.table_' || source, 'gate_' || gate, 'raw',
                case when gate = 1 and (source + run) % 50 = 0 then 'fail' else 'pass' end
            from generate_series(1, 50) as run, generate_series(1, 100) as source,
                generate_series(1, 2) as gate;
            analyze
        """)
        # The counts of a transaction are exact.
        record.query("begin")
        scans = "select seq_scan from pg_stat_xact_user_tables where relname = 'seawall_log_gate_results'"
        ((before,),) = record.query(scans)
        findings = read_gate_findings(record)
        assert [finding.source_id for finding in findings] == ["shop.table_100", "shop.table_50"]
        assert record.query(scans) == [(before + 2,)]
