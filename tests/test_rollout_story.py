"""Follows the rollout in docs/versions.md: a table gets a contract, a second version and blocking gates."""

import csv
import io
import shlex
from dataclasses import replace

from seawall.contracts.editing.editor import edited_files
from seawall.contracts.loading import load_paths
from seawall.core.files import write_files
from tests.docs.files import save
from tests.docs.pages import ROLLOUT
from tests.support.running import seawall

FIRST, RELEASE, LAST = (f"2031-03-{day:02}T09:00:00Z" for day in (1, 17, 28))
COMMIT = "git init -q && git add contracts models && git -c user.name=dev -c user.email=dev commit -qm x"
QUERY_LOG = """\
start_time,user_name,query_text
2031-02-20 08:00:00,looker,"select id, total from raw.orders where id > 7"
2031-02-27 08:00:00,looker,"select id, total from raw.orders where id > 9"
"""


def ledger(column, version):
    return (
        "{{ config(meta={'owner': 'finance'}) }} "
        f"select id, {column} from {{{{ seawall.source('shop', 'orders', version={version}) }}}}"
    )


def pin_registered_reader(project, version):
    """Stands for an edit by hand."""
    old = max(load_paths([project.path / "contracts"]).definitions, key=lambda d: d.contract_version)
    (reader,) = old.consumers
    new = replace(old, consumers=(replace(reader, version=version),))
    write_files(edited_files([(old, new)]))
    seawall(project, "sync").succeeded()


def test_a_legacy_stream_is_rolled_out(duckdb_project):
    project, warehouse = duckdb_project, duckdb_project.warehouse
    blocks = iter(ROLLOUT)

    def run(line, now):
        program, *arguments = shlex.split(line)
        return project.dbt(*arguments, now=now) if program == "dbt" else seawall(project, *arguments, now=now)

    def follow(block, now):
        return [run(command.line, now).succeeded() for command in block.commands]

    def pinned(now):
        versions = run("seawall consumers --pins -f json", now).succeeded().json()["versions"]
        return {v["contract_version"]: (v["status"], v["teams"], v["days_to_sunset"]) for v in versions}

    # Infer 1.0.0.
    warehouse.execute("create table raw.orders as select i::int as id, i * 10 as total from range(500) t(i)")
    project.set_sources({"shop.orders": {"owner": "checkout"}})
    project.set_models(stg_orders="select id from {{ source('shop', 'orders') }}")
    follow(next(blocks), FIRST)
    assert {
        (row["mode"], row["outcome"]) for row in project.rows("gate_results", "column_name = 'total'")
    } == {("observe", "pass")}

    # Find an unknown reader, pin it and a model, and observe the gates.
    project.write("query_history.csv", QUERY_LOG)
    found = run("seawall consumers --log query_history.csv --no-record -f json", FIRST).succeeded().json()
    assert [(reader["reader"], reader["status"]) for reader in found["readers"]] == [("looker", "unlisted")]
    follow(next(blocks), FIRST)
    pin_registered_reader(project, "1")
    save(next(blocks), project.path)
    follow(next(blocks), FIRST)

    # Announce 2.0.0, and publish both.
    follow(next(blocks), FIRST)
    project.run_program("sh", "-c", COMMIT).succeeded()
    warehouse.execute("alter table raw.orders rename total to amount")
    release = next(blocks)
    outside_readers = save(next(blocks), project.path)
    *_, both = follow(release, RELEASE)
    plan = (project.path / "MIGRATION.md").read_text()
    for expected in ("**finance**", "**looker**", "total renamed to amount", "March", "until 2031-03-27"):
        assert expected in plan
    assert "2031-03-27" in both.output
    assert warehouse.value("select total from analytics.ledger where id = 3") == 30
    assert warehouse.value("select total from analytics.orders_v1 where id = 3") == 30
    assert pinned(RELEASE) == {"1.0.0": ("deprecated", ["finance", "looker", "orders_v1"], 10)}
    (row,) = csv.DictReader(io.StringIO(run("seawall consumers orders --pins -f csv", RELEASE).stdout))
    assert (row["first_seen"], row["last_seen"]) == ("2031-02-20T08:00:00Z", RELEASE)
    *_, pins = follow(next(blocks), RELEASE)
    assert "deprecated, sunset in 10 days (2031-03-27)" in pins.stdout

    # Migrate the pins, and retire 1.x.
    refused = run("seawall contract retire orders", LAST)
    assert (refused.exit_code, "pinned by finance, looker" in refused.stderr) == (2, True)
    project.set_models(ledger=ledger("amount", 2))
    outside_readers.unlink()
    pin_registered_reader(project, "2")
    follow(next(blocks), LAST)

    # Enforce.
    follow(next(blocks), LAST)
    assert list(blocks) == []
    warehouse.execute("insert into raw.orders values (3, 30)")
    assert project.dbt("run", "--select", "ledger", now=LAST).statuses["ledger"] == "error"
    assert {event["change_type"] for event in project.events() if event["status"] == "open"} == {
        "gate_failure"
    }
    assert pinned(LAST) == {"2.1.0": ("published", ["finance", "looker"], None)}
