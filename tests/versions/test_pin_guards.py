"""What pins refuse, and the migration plan. All of it needs only files."""

import json

import pytest
import yaml

from tests.support.project import Project
from tests.support.running import seawall, words

ID, TOTAL, NOTE = ({"name": name, "type": "integer"} for name in ("id", "total", "note"))
CALL = "select * from {{ seawall.source('shop', 'orders', version=1) }}"


def contract(version, fields, **more):
    return {"source": "shop.orders", "contract_version": version, "fields": fields, **more}


@pytest.fixture
def repo(tmp_path):
    folder = Project.__new__(Project)
    folder.path = tmp_path
    folder.write("dbt_project.yml", {"name": "app", "models": {"app": {"marts": {"+group": "analytics"}}}})
    folder.set_sources({"shop.orders": None})
    folder.run = lambda line: seawall(folder, "contract", *line.split(), now="2031-04-09T09:00:00Z")
    return folder


@pytest.fixture
def deprecated(repo):
    repo.write("contracts/v1.yml", contract("1.3.0", [ID], status="deprecated", sunset_date="2031-04-01"))
    repo.write("contracts/v2.yml", contract("2.0.0", [ID], consumers=[{"name": "early", "version": 2}]))
    return repo


def exposures(pins, **owner):
    return {"exposures": [{"name": "board", "owner": owner, "config": {"meta": {"seawall": {"pins": pins}}}}]}


@pytest.mark.parametrize(
    ("path", "content", "team"),
    [
        ("contracts/v2.yml", contract("2.0.0", [ID], consumers=[{"name": "fin", "version": "1.3"}]), "fin"),
        ("models/e.yml", exposures({"shop.orders": 1}, name="execs"), "execs"),
        ("models/e.yml", exposures({"Shop.Orders": "v1"}, email="a@example.com"), "board"),
        ("models/m.sql", "\ufeff-- it's old\r\n" + CALL, "m"),
        ("models/marts/m.sql", "{{ config(meta={'owner': 'ann'}) }}" + CALL, "analytics"),
        ("models/marts/m.sql", "{{ config(group='growth') }}" + CALL, "growth"),
        ("models/m.sql", "{{ config(meta={'owner': 'ann'}) }}" + CALL.replace("version=1", "\n'1.3'"), "ann"),
        ("snapshots/s.sql", "{% snapshot s %}" + CALL + "{% endsnapshot %}", "s"),
    ],
)
def test_a_pinned_version_is_not_retired(deprecated, path, content, team):
    deprecated.write(path, content)
    refused = deprecated.run("retire orders")
    assert refused.exit_code == 2
    assert f"shop.orders 1.3.0 is still pinned by {team}:" in refused.stderr
    assert path in refused.stderr
    assert "retired" not in (deprecated.path / "contracts/v1.yml").read_text()
    assert f"still pinned by {team}." in deprecated.run("retire orders --force").succeeded().stdout


def test_other_pins_and_dead_code_do_not_stop_a_retirement(deprecated):
    deprecated.set_models(
        newer=CALL.replace("=1", "=2"),
        other=CALL.replace("orders", "refunds"),
        free=CALL.replace("=1", "=none"),
        remark="{# " + CALL + " #}",
        disabled="{{ config(enabled=false) }}" + CALL,
    )
    assert "pinned" not in deprecated.run("retire orders").succeeded().stdout


def test_a_computed_pin_is_a_doubt_until_a_manifest_settles_it(deprecated):
    code = CALL.replace("=1", "=var('v')")
    deprecated.set_models(m=code)
    assert "models/m.sql:1: only dbt can work out this pin" in deprecated.run("retire orders").stderr
    node = {"name": "m", "resource_type": "model", "original_file_path": "models/m.sql", "raw_code": code}
    for version, exit_code in ((1, 2), (2, 0)):
        nodes = {"m": node | {"tags": [f"seawall_pin:shop.orders={version}"]}}
        deprecated.write("target/manifest.json", json.dumps({"nodes": nodes, "sources": {}}))
        assert deprecated.run("retire orders").exit_code == exit_code


@pytest.mark.parametrize(
    ("consumer", "model", "cause"),
    [
        ({"version": 1}, "", "note removed"),
        ({"version": 1, "columns": ["NOTE"]}, "", "note removed"),
        ({"version": 1, "columns": ["id"]}, "", None),
        ({"version": "1.0.0"}, "", None),
        ({}, "", None),
        ({}, CALL.replace("=1", "='1.0'"), "no 1.x would be live"),
    ],
)
def test_a_rollback_is_refused_only_if_it_breaks_a_pin(repo, consumer, model, cause):
    repo.write("contracts/old.yml", contract("1.0.0", [ID]))
    repo.write("contracts/new.yml", contract("1.1.0", [ID, NOTE], consumers=[{"name": "fin", **consumer}]))
    repo.set_models(m=model)
    result = repo.run("bump orders --restore 1.0.0")
    if cause:
        assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
        result = repo.run("bump orders --restore 1.0.0 --force")
        assert "This breaks" in result.stdout
    result.succeeded()
    assert yaml.safe_load((repo.path / "contracts/new.yml").read_text())["contract_version"] == "2.0.0"


def test_the_plan_gives_each_consumer_its_own_steps(repo):
    consumers = [
        {"name": "fin", "contact": "#fin", "version": 1, "columns": ["total"]},
        {"name": "ops", "columns": ["id"]},
        {"name": "early", "version": 2},
    ]
    amount = TOTAL | {"name": "amount", "renamed_from": "total"}
    repo.write("before/orders.yml", contract("1.0.0", [ID, TOTAL, NOTE], consumers=consumers))
    repo.write("contracts/orders.yml", contract("2.0.0", [ID, amount], consumers=consumers))
    old = contract("1.0.0", [ID, TOTAL, NOTE], status="deprecated", sunset_date="2031-06-30")
    repo.write("contracts/orders.v1.yml", old)
    repo.set_models(ledger=CALL)
    plan = repo.run("diff before contracts --plan -").succeeded().stdout
    assert words(plan) == words("""
        **Migration plan: shop.orders 1.0.0 to 2.0.0**
        1.0.0 stays live until 2031-06-30.
        **fin (#fin)**
        Reads total.
        - total renamed to amount. Use the new name.
        - Change the pin from 1 to 2: contracts/orders.yml:12:3.
        **ledger**
        Lists no columns, so any change may apply.
        - note removed (integer). Stop reading it.
        - total renamed to amount. Use the new name.
        - Change the pin from 1 to 2: model ledger, models/ledger.sql:1.
        **Nothing to change:** early (pins 2), ops (reads no column that changes).
    """)
    assert repo.run("diff before contracts --plan docs/plan.md -f json").json()["ok"]
    assert (repo.path / "docs/plan.md").read_text() == plan
    assert "No change is breaking" in repo.run("diff before before --plan -").stdout
    assert repo.run("diff before contracts --plan contracts/orders.yml").exit_code == 2


def test_a_moved_pin_shows_in_a_diff_and_needs_no_version(repo):
    for folder, version in (("before", 1), ("contracts", 2)):
        repo.write(
            f"{folder}/o.yml", contract("2.0.0", [ID], consumers=[{"name": "fin", "version": version}])
        )
    (change,) = repo.run("diff before contracts -f json").succeeded().json()["changes"]
    assert (change["text"], change["needed_bump"]) == ("pins fin on 1 -> fin on 2", None)
