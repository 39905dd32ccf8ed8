"""What goes wrong around Seawall holds up only the models that it must."""

import pytest

from tests.support.pgbouncer import PgBouncer
from tests.support.stories import describe, time_of
from tests.support.waiting import wait_until
from tests.support.warehouses import SEAWALL_SCHEMA

GATE = {"name": "id_not_null", "mode": "block"}
SOURCES = {
    "s.vital": {"slo_tier": 1},
    "s.minor": {"slo_tier": 3, "quality_gates": [{"name": "id_not_null"}]},
    "s.gated": {"quality_gates": [GATE]},
    "s.filtered": {"quality_gates": [GATE], "on_gate_failure": "quarantine_rows", "max_quarantine_share": 1},
}
NAMES = [source_id.removeprefix("s.") for source_id in SOURCES]
MODELS = ("--exclude", "package:seawall")


def set_up(project, *selection):
    for name in NAMES:
        project.warehouse.execute(
            f"create table raw.{name} (id integer, fee integer)", f"insert into raw.{name} values (1, 1)"
        )
    project.set_sources(SOURCES)
    project.set_models(
        **{name: f"select id from {{{{ seawall.source('s', '{name}') }}}}" for name in NAMES},
        unrelated="select 1 as one",
    )
    project.dbt("build", *selection, now=time_of(0)).succeeded()
    return project


def held(result):
    return {name for name in [*NAMES, "unrelated"] if result.statuses[name] != "success"}


@pytest.fixture(scope="module")
def built(postgres_warehouse, new_project):
    return set_up(new_project(postgres_warehouse))


def test_only_its_readers_wait_for_a_table_that_a_loader_has_locked(built):
    with built.warehouse.cursor() as loader:
        loader.execute("begin; lock table raw.gated; insert into raw.gated values (null, 1)")
        run = built.start_dbt("run", *MODELS, "--threads", "2")
        wait_until(lambda: run.output_so_far().count("OK created") == len(NAMES), run)
        loader.execute("commit")
    result = run.wait()
    built.warehouse.execute("delete from raw.gated where id is null")
    assert held(result) == {"gated"}
    assert "id is null in 1 of 2 rows" in result.messages["gated"]


def test_a_lock_on_a_table_that_the_run_does_not_read_delays_nothing(built):
    with built.warehouse.cursor() as loader:
        loader.execute("begin; lock table raw.gated, raw.minor, raw.filtered")
        built.dbt("run", "--select", "vital", "unrelated").succeeded()


def test_a_build_finishes_while_an_idle_transaction_has_read_a_view(built):
    built.dbt("build", now=time_of(0)).succeeded()
    with built.warehouse.cursor() as reader:
        reader.execute(f"begin; select * from {SEAWALL_SCHEMA}.drift_events")
        assert "WARNING" not in built.dbt("build", now=time_of(0)).succeeded().output
        # A pinned clock is a part of the view.
        changed = built.dbt("build", "--select", "drift_events", now=time_of(1)).succeeded()
    assert "another session is using the view drift_events" in changed.output


def test_a_role_that_cannot_write_the_log_builds_all_that_could_not_be_paused(built):
    tables, role = f"all tables in schema {SEAWALL_SCHEMA}", built.warehouse.dbt_role
    built.warehouse.execute(f"revoke insert on {tables} from {role}")
    result = built.dbt("build")
    built.warehouse.execute(f"grant insert on {tables} to {role}")
    assert held(result) == {"vital", "gated", "filtered"}
    assert "cannot be read or written (permission denied" in result.messages["vital"]


@pytest.mark.dbt2
def test_so_does_a_run_whose_log_has_lost_a_table(project):
    set_up(project, *MODELS).warehouse.execute(
        f"alter table {SEAWALL_SCHEMA}.seawall_log_columns rename to lost", "alter table raw.vital drop fee"
    )
    result = project.dbt("run", *MODELS)
    assert held(result) == {"vital", "gated", "filtered"}
    assert "seawall_log_columns" in result.messages["vital"].lower()


def test_behind_a_pooler_all_is_as_on_a_direct_connection(postgres_project):
    project, warehouse = postgres_project, postgres_project.warehouse
    pooler = PgBouncer(warehouse.server)
    project.set_target("prod", port=pooler.port, threads=2)
    with pooler.other_clients(warehouse.database):
        set_up(project)
        warehouse.execute(
            "alter table raw.vital drop fee", *(f"insert into raw.{n} (id) values (null)" for n in NAMES)
        )
        assert held(project.dbt("build", now=time_of(1))) == {"vital", "gated"}
        project.run_operation("seawall.resolve", source_id="s.vital").succeeded()
        assert held(project.dbt("run", *MODELS, now=time_of(2))) == {"gated"}
    assert sorted(map(describe, project.events())) == [
        "column_drop fee: accepted",
        "gate_failure id: open",
        "gate_failure id: paused",
    ]
    assert warehouse.value("select count(*) from analytics.filtered") == 1
    # PgBouncer sets these five for each client, and a transaction's own keep their source.
    left = """select concat((select max(relname) from pg_class where relnamespace = pg_my_temp_schema()),
        (select max(mode) from pg_locks where pid = pg_backend_pid() and locktype = 'advisory'),
        (select string_agg(name, ' ') from pg_settings where source = 'session' and name !~ '^transaction'
        and name not in ('application_name',
            'client_encoding', 'DateStyle', 'TimeZone', 'standard_conforming_strings')))"""
    assert set(pooler.in_every_session(warehouse.database, left)) == {""}
