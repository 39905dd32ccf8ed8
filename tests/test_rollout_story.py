"""The rollout of docs/rollout.md: a legacy stream gets a contract, a second version, and gates that block."""

import csv
import io
import shlex
from dataclasses import replace
from pathlib import Path

from seawall.contracts.editing.editor import edit
from seawall.contracts.loading import load_paths
from tests.cli.running import seawall

FIRST, RELEASE, LAST = (f"2025-03-{day:02}T09:00:00Z" for day in (1, 17, 28))
QUERY_LOG = """\
start_time,user_name,query_text
2025-02-20 08:00:00,looker,"select id, total from raw.orders where id > 7"
2025-02-27 08:00:00,looker,"select id, total from raw.orders where id > 9"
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
    Path(old.place.path).write_bytes(edit(old, new))
    seawall(project, "sync").succeeded()


def test_a_legacy_stream_is_rolled_out(duckdb_project):
    project, warehouse = duckdb_project, duckdb_project.warehouse

    def run(line, now):
        return seawall(project, *shlex.split(line), now=now)

    def pinned(now):
        versions = run("consumers --pins -f json", now).succeeded().json()["versions"]
        return {v["contract_version"]: (v["status"], v["teams"], v["days_to_sunset"]) for v in versions}

    # Infer 1.0.0, and observe its gates.
    warehouse.execute("create table raw.orders as select i::int as id, i * 10 as total from range(500) t(i)")
    project.set_sources({"shop.orders": {"owner": "checkout"}})
    project.set_models(ledger=ledger("total", 1))
    run("contract infer shop.orders", FIRST).succeeded()
    project.dbt("run", now=FIRST).succeeded()
    assert {
        (row["mode"], row["outcome"]) for row in project.rows("gate_results", "column_name = 'total'")
    } == {("observe", "pass")}

    # Find an unknown reader.
    project.write("queries.csv", QUERY_LOG)
    readers = run("consumers --log queries.csv --register -f json", FIRST).succeeded().json()["readers"]
    assert [(reader["reader"], reader["status"]) for reader in readers] == [("looker", "unlisted")]
    pin_registered_reader(project, "1")

    # Announce 2.0.0, and publish both.
    run(
        "contract announce orders --rename total=amount --window March --rollback-plan Revert", FIRST
    ).succeeded()
    run("contract sign-off orders --consumer looker", FIRST).succeeded()
    (contract_file,) = (project.path / "contracts").iterdir()
    project.write("before.yml", contract_file.read_text())
    warehouse.execute("alter table raw.orders rename total to amount")
    run("contract bump orders --rename total=amount --keep-old --sunset 2025-03-27", RELEASE).succeeded()
    plan = run("contract diff before.yml contracts --plan -", RELEASE).succeeded().stdout
    for expected in ("**finance**", "**looker**", "total renamed to amount", "March", "until 2025-03-27"):
        assert expected in plan
    both = project.dbt("run", "--select", "ledger", now=RELEASE).succeeded()
    assert "2025-03-27" in both.output
    assert warehouse.value("select total from analytics.ledger where id = 3") == 30
    assert pinned(RELEASE) == {"1.0.0": ("deprecated", ["finance", "looker"], 10)}
    (row,) = csv.DictReader(io.StringIO(run("consumers orders --pins -f csv", RELEASE).stdout))
    assert (row["first_seen"], row["last_seen"]) == ("2025-02-20T08:00:00Z", RELEASE)
    assert "deprecated, sunset in 10 days (2025-03-27)" in run("consumers --pins", RELEASE).stdout

    # Migrate the pins, and retire 1.x.
    refused = run("contract retire orders", LAST)
    assert (refused.exit_code, "pinned by finance, looker" in refused.stderr) == (2, True)
    project.set_models(ledger=ledger("amount", 2))
    pin_registered_reader(project, "2")
    run("contract retire orders", LAST).succeeded()

    # Enforce.
    run("contract publish orders", LAST).succeeded()
    run("gates promote shop.orders id_unique", LAST).succeeded()
    warehouse.execute("insert into raw.orders values (3, 30)")
    assert project.dbt("run", "--select", "ledger", now=LAST).statuses["ledger"] == "error"
    assert {event["change_type"] for event in project.events() if event["status"] == "open"} == {
        "gate_failure"
    }
    assert pinned(LAST) == {"2.1.0": ("published", ["finance", "looker"], None)}
