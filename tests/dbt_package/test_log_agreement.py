"""The macros and Python read one log alike, and a person's response writes the same rows through either."""

from datetime import datetime, timedelta
from random import Random

import duckdb
import pytest

from seawall.dbt_project.macros import Macros
from seawall.dbt_project.target import Target
from seawall.record.builds import Readers, suspect_builds
from seawall.warehouse.base import connect
from seawall.warehouse.record import LOG_FORMAT_VERSION, Record
from tests.conftest import warehouse_fixture
from tests.support.running import seawall

warehouse = warehouse_fixture("duckdb")

START = datetime.fromisoformat("2031-04-09 09:00:00")
# For each table: a response as dbt's operation, and as the command.
RESPONSES = [
    ("acked", "ack(ID, note='asked')", "ack ID --note asked"),
    ("acked", "ack(ID, note='again')", "ack ID --note again"),
    ("accepted", "resolve(ID, note='fine')", "resolve ID --note fine"),
    ("closed", "resolve(ID)", "resolve ID"),
    ("remapped", "resolve(ID, resolution='remapped')", "resolve ID --as remapped"),
    ("remapped", "remove_remap(ID, old_name='fee')", "remaps ID --remove fee"),
    ("lifted", "override(ID, duration='1h30m', reason='close')", "override ID --for 1h30m --reason close"),
    ("lifted", "override(ID, end=true)", "override ID --end"),
]
OWN_TO_A_ROW = ("source_id", "event_id", "table_name", "entry_hash", "entry_number", "remap_number")


@pytest.fixture
def log(tmp_path):
    """The macros, and Python's record of an empty log that they made."""
    settings = {"type": "duckdb", "path": str(tmp_path / "log.duckdb")}
    with duckdb.connect(settings["path"]) as connection:
        macros = Macros(connection)
        macros.log_place = lambda: {"schema": "main", "suffix": "", "format": macros.log_format_version()}
        macros.labels = dict
        for name in macros.log_tables():
            connection.execute(macros.create_log_table_sql(name))
    with connect(Target("shop", tmp_path, "prod", "profiles.yml", settings), writable=True) as opened:
        yield macros, Record(opened, "main", "prod", {})


def append(log, name, rows):
    macros, record = log
    record.query(f"insert into {record.log_table(name)} {macros.rows_query(macros.log_tables()[name], rows)}")


def test_the_same_writes_count(log):
    macros, record = log
    assert macros.log_format_version() == LOG_FORMAT_VERSION
    claims = [
        (1, "alone", 1),
        (2, "first", 1),
        (2, "second", 2),
        (3, "stepped back", 1),
        (3, "stepped back", 9),
        (3, "went on", 2),
        (4, "tie b", 1),
        (4, "tie a", 1),
    ]
    append(
        log, "revisions", [dict(zip(("revision", "write_id", "priority"), c, strict=True)) for c in claims]
    )
    for name, definition in macros.log_tables().items():
        if "write_id" in definition and name != "revisions":
            append(log, name, [{"write_id": write} for write in {None, "killed", *(c[1] for c in claims)}])
            for table in (macros.logged(name), record.log(name)):
                counted = {write for (write,) in record.query(f"select write_id from {table}")}
                assert counted == {None, "alone", "first", "went on", "tie a"}, table


def test_the_same_earlier_builds_are_suspect(log):
    macros, record = log
    rng, counts = Random(0), set()

    def moment():
        # A coarse grid, so that times often coincide or lie exactly a day apart.
        return str(START + timedelta(hours=12 * rng.randrange(8)))

    ids = [f"c{number}" for number in range(80)]
    append(log, "format", [{"format_version": 2, "applied_at": str(START + timedelta(hours=12))}])
    checks, builds, events = [], [], []
    for check_id in ids:
        check = {"check_id": check_id, "checked_at": moment(), "is_build": rng.random() < 0.8}
        checks += [check | {"stage": stage} for stage in ["started", "completed"][: rng.choice([1, 2, 2])]]
        if rng.random() < 0.6:
            builds.append({"check_id": check_id, "finished_at": moment(), "is_unchanged": rng.random() < 0.5})
        times = {"last_unchanged_at": rng.choice([None, moment(), moment()]), "detected_at": moment()}
        events.append({"check_id": check_id, "gate_name": rng.choice([None, "g"]), **times})
    for name, rows in {"checks": checks, "builds": builds, "events": events}.items():
        append(log, name, rows)

    for check_id in ids[:30]:
        in_sql = {row[1] for row in record.query(macros.suspect_builds_sql(check_id))}
        found = suspect_builds(record, f"e.check_id = '{check_id}'", Readers((), (), are_all_known=False))
        assert {build.invocation_id for build in found} == in_sql, check_id
        counts.add(len(in_sql))
    assert len(counts) > 5


def test_a_response_writes_the_same_rows(warehouse, new_project):
    project, now = new_project(warehouse), "2031-04-09T10:00:00Z"
    tables = [f"{way}_{name}" for way in ("dbt", "cli") for name in dict.fromkeys(r[0] for r in RESPONSES)]
    warehouse.execute(*(f"create table raw.{table} (id int, fee int, tax int)" for table in tables))
    sources = {f"s.{table}": {"slo_tier": 1, "on_column_add": "alert_continue"} for table in tables}
    project.set_sources(sources)
    calls = [call.replace("ID", f"source_id='s.dbt_{name}'") for name, call, _ in RESPONSES]
    body = "".join(f"{{% do seawall.{call} %}}" for call in calls)
    project.write("macros/respond.sql", f"{{% macro respond_all() %}}{body}{{% endmacro %}}")
    project.dbt("run", now=START).succeeded()
    for table in tables:
        warehouse.execute(
            f"alter table raw.{table} rename column fee to charge",
            f"alter table raw.{table} add column day date",
        )
    project.run_operation("seawall.detect", now=START).succeeded()
    project.set_sources(
        {source_id: entry for source_id, entry in sources.items() if "closed" not in source_id}
    )
    project.run_operation("seawall.detect", now=START).succeeded()

    project.dbt("run-operation", "respond_all", now=now, env={"SEAWALL_USER": "ann"}).succeeded()
    for name, _, command in RESPONSES:
        seawall(project, *command.replace("ID", f"s.cli_{name}").split(), now=now).succeeded()

    events = {event["event_id"]: event for event in project.rows("seawall_log_events")}
    for name, count in {"actions": 8, "sources": 7, "remaps": 2, "overrides": 2}.items():
        written = {"dbt": [], "cli": []}
        for row in project.rows(f"seawall_log_{name}"):
            if name == "remaps" and row["new_name"] is None:
                # Nothing reads the rest of an entry that ends a remap.
                row |= dict.fromkeys(("event_id", "remapped_at", "remapped_by"))
            event = events.get(row.get("event_id"), {})
            way, table = (row.get("source_id") or event["source_id"]).removeprefix("s.").split("_")
            alike = {key: value for key, value in row.items() if key not in OWN_TO_A_ROW}
            written[way].append(str((table, event.get("change_kind"), alike)))
        assert sorted(written["dbt"]) == sorted(written["cli"]), name
        assert len(written["dbt"]) == count, name
