import subprocess

import pytest

from tests.support.project import Project
from tests.support.running import seawall, words
from tests.support.warehouses import DuckDB

ORDERS = """\
source: shop.orders
contract_version: "{version}"
owner: shop
fields:
  - {{name: id, type: bigint, nullable: false}}
{more}"""
LEGACY = """\
contract:
  name: app_events
  version: 1.0.0
  status: documented_legacy
  schema:
    primary_key: event_id
    fields:
      - { name: event_id, type: string, nullable: false }
      - { name: seen_at,  type: union[timestamp, string], nullable: false }
quality_gates:
  - {name: row_count_within_baseline, layer: raw, mode: observe, threshold: 0.50_to_2.00_of_dow_baseline}
  - {name: event_id_null_rate, layer: raw, mode: observe, threshold: 0.03}
  - {name: total_distribution_z_shift, layer: curated, warn_threshold: 3.0, block_threshold: 5.0}
  - {name: event_id_accepted_values, layer: raw, threshold: enum_present_in_recent_history}
"""


def orders(more="", version="1.0.0"):
    return ORDERS.format(version=version, more=more)


@pytest.fixture(scope="module")
def unused_warehouse(tmp_path_factory):
    return DuckDB(tmp_path_factory.mktemp("warehouse"))


@pytest.fixture
def dbt(tmp_path, unused_warehouse):
    return Project(tmp_path / "repo", unused_warehouse, install=False)


@pytest.fixture
def producer(dbt):
    (dbt.path / "dbt_project.yml").unlink()
    (dbt.path / "profiles.yml").unlink()
    return dbt


def lint(project, *paths):
    result = seawall(project, "contract", "lint", *paths, "-f", "json", now="2031-04-09T00:00:00Z")
    return result.exit_code, [f"{row['severity']} {row['code']}" for row in result.json()]


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("  - {name: a, type: text, requierd: true}", "error unknown-key"),
        ("  - {name: a, type: varchr}", "error unknown-type"),
        ("  - {name: ID, type: text}", "error duplicate-field"),
        ("  - {name: a}", "error no-type"),
        ("  - {name: a}\nstatus: draft", "warning no-type"),
        ("  - {name: a, type: int, min: 10, max: 9}", "error empty-range"),
        ("  - {name: a, type: int, examples: [1.5]}", "error bad-example"),
        ("  - {name: a, type: date, examples: [2031-02-30]}", "error bad-example"),
        ("  - {name: a, type: varchar(2), examples: [abc]}", "error bad-example"),
        ("  - {name: a, type: text, accepted_values: [x], examples: [y]}", "error bad-example"),
        ("  - {name: a, type: text, pattern: '^[0-9]+$', examples: [007, 12]}", None),
        ("  - {name: a, type: json}\nquality_gates: [a.b_not_null]", "warning never-evaluated"),
        ("examples: [{id: null}]", "error bad-example"),
        ("examples: [{id: 1}, {ID: 1}]\nprimary_key: id", "error bad-example"),
        ("examples: [{id: 1, other: 2}]", "warning bad-example"),
        ("primary_key: idd", "error unknown-field"),
        ("quality_gates: [idd_not_null]", "error unknown-field"),
        ("quality_gates: [id_unique, id_unique]", "error duplicate-gate"),
        ("quality_gates: [{name: id_null_rate, threshold: 3}]", "error bad-threshold"),
        ("quality_gates: [{name: row_count_within_baseline, threshold: 2_to_0.5}]", "error bad-threshold"),
        (
            "quality_gates: [{name: id_null_rate, warn_threshold: 5%, block_threshold: 1%}]",
            "error bad-threshold",
        ),
        ("status: deprecated", "error no-sunset-date"),
        ("status: deprecated\nsunset_date: 2031-04-08", "warning past-sunset"),
        ("status: deprecated\nsunset_date: 2031-04-09", None),
        ("changes: [{version: 1.1}]", "error change-ahead"),
        ("slo_tier: 1\nnotify: pagerduty", "warning tier-1-no-runbook"),
        ("---\n{source: a.b, slo_tier: 1, notify: slack, runbook: wiki}", "error tier-1-no-owner"),
        ("---\n[{source: a.b}, {source: a.b}]", "error duplicate-source"),
    ],
)
def test_each_rule(producer, more, expected):
    producer.write("orders.yml", orders(more))
    assert lint(producer, "orders.yml") == (int("error" in str(expected)), [expected] if expected else [])


def test_a_legacy_contract_has_only_warnings(producer):
    producer.write("events.yml", LEGACY)
    assert lint(producer, "events.yml") == (0, ["warning no-owner", "warning unknown-field"])


def test_a_finding_shows_its_line_unless_that_may_be_a_secret(producer):
    producer.write(
        "orders.yml", orders("  - {name: a, type: varchr}\nnotify: https://hooks.example/T0PSECRET")
    )
    printed = seawall(producer, "contract", "lint", "orders.yml").stdout
    assert printed.splitlines()[:3] == [
        "orders.yml:6:15: error[unknown-type]: a has the unknown type 'varchr'",
        "    6 |   - {name: a, type: varchr}",
        "      |               ^",
    ]
    assert printed.endswith("2 errors, 0 warnings in 1 file (1 contract).\n")
    assert "T0PSECRET" not in printed


def test_an_unreadable_file_does_not_hide_the_others_and_nothing_is_no_pass(producer):
    (producer.path / "contracts").mkdir()
    for paths in ([], ["contracts"], ["absent.yml"]):
        assert seawall(producer, "contract", "lint", *paths).exit_code == 2
    producer.write("empty.yml", "# to do\n")
    assert lint(producer, "empty.yml") == (1, ["error empty-file"])
    producer.write("contracts/a.yml", "source: [")
    producer.write("contracts/b.yml", orders("primary_key: idd"))
    assert lint(producer) == lint(producer, "contracts") == (2, ["error unreadable", "error unknown-field"])


def test_a_path_in_a_project_counts_the_registry_but_reports_only_itself(dbt):
    entry = {"owner": "shop", "notify": "pagerduty", "runbook": "wiki"}
    dbt.set_sources({"shop.orders": entry, "shop.items": {"slo_teir": 1}})
    dbt.write("contracts/orders.yml", orders("slo_tier: 1").replace("owner: shop\n", ""))
    assert lint(dbt, "contracts/orders.yml") == (0, [])
    assert lint(dbt) == lint(dbt, ".") == (1, ["error unknown-key"])
    dbt.write("contracts/orders.yml", orders("runbook: other"))
    assert lint(dbt, "contracts/orders.yml") == (1, ["error conflict"])
    assert lint(dbt, "models") == (1, ["error conflict", "error unknown-key"])


@pytest.mark.parametrize(("tier_1", "others", "is_warned"), [(6, 4, True), (5, 5, False), (4, 0, False)])
def test_too_many_tier_1_sources(dbt, tier_1, others, is_warned):
    entry = {"slo_tier": 1, "owner": "shop", "notify": "pagerduty", "runbook": "wiki"}
    dbt.set_sources({f"shop.t{n}": entry if n < tier_1 else None for n in range(tier_1 + others)})
    assert lint(dbt) == (0, ["warning too-many-tier-1"] * is_warned)


def diff(project, *arguments):
    return seawall(project, "contract", "diff", *arguments)


def git(project, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=project.path, check=True, capture_output=True)


def commit(project):
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Change"]):
        git(project, *arguments)


def test_two_files(producer):
    states = "  - {{name: state, type: text, accepted_values: [{}]}}"
    producer.write("old.yml", orders(states.format("sent, returned")))
    for version, exit_code in (("0.9", 1), ("1.0.0", 1), ("2.0.0", 0), ("1.1.0", 1)):
        producer.write("new.yml", orders(states.format("sent"), version))
        assert diff(producer, "old.yml", "new.yml").exit_code == exit_code
    assert "set the version to 2.0.0 at new.yml:2:1" in words(diff(producer, "old.yml", "new.yml").stdout)
    (change,) = diff(producer, "old.yml", "new.yml", "-f", "json").json()["changes"]
    assert (change["text"], change["change_class"]) == ("state no longer allows returned", "breaking")
    producer.write("entry.yml", "source: shop.orders")
    for arguments in (["old.yml"], ["old.yml", "entry.yml"], ["old.yml", "new.yml", "--compatibility", "up"]):
        assert diff(producer, *arguments).exit_code == 2


def test_against_a_ref_sees_files_and_dbt_meta(dbt):
    def set_items(data_type):
        columns = [{"name": "id", "data_type": data_type}]
        dbt.set_sources({"shop.orders": None, "shop.items": {"contract_version": "1.0", "columns": columns}})

    set_items("bigint")
    file = dbt.write("contracts/orders.yml", orders())
    assert "not a git repository" in diff(dbt, "--against", "HEAD").stderr
    commit(dbt)
    file.rename(file.with_name("moved.yml"))
    assert diff(dbt, "--against", "HEAD").succeeded().stdout == "No differences in 2 contracts.\n"
    assert "git has no commit 'mian'" in diff(dbt, "--against", "mian").stderr
    file.with_name("moved.yml").unlink()
    file.parent.rmdir()
    set_items("int")
    result = diff(dbt, "--against", "HEAD", "-f", "json")
    assert result.exit_code == 1
    assert [change["code"] for change in result.json()["changes"]] == ["type-narrowed", "contract-removed"]


def test_a_transitive_mode_reads_the_history_and_refuses_a_shallow_clone(producer):
    # 1.1.0 added a required field, which 1.0.0's data lacks.
    required = "  - {name: b, type: text, nullable: false}\n"
    for text in (orders(), orders(required, "1.1.0")):
        producer.write("contracts/orders.yml", text)
        commit(producer)
    producer.write(
        "contracts/orders.yml",
        orders(required + "  - {name: c, type: text}\ncompatibility: BACKWARD", "1.2.0"),
    )
    diff(producer, "--against", "HEAD").succeeded()
    transitive = ("--against", "HEAD", "--compatibility", "backward-transitive")
    result = diff(producer, *transitive, "-f", "json")
    conflicts = [
        (c["path"], c["incompatible_with"]) for c in result.json()["changes"] if c["incompatible_with"]
    ]
    assert (result.exit_code, conflicts) == (1, [("b", "1.0.0")])

    git(producer, "clone", "--depth", "1", producer.path.as_uri(), "shallow")
    producer.write("shallow/contracts/orders.yml", (producer.path / "contracts/orders.yml").read_text())
    for arguments in (transitive, ("--against", "HEAD~1")):
        result = diff(producer, "shallow/contracts", *arguments)
        assert (result.exit_code, "fetch-depth: 0" in result.stderr) == (2, True)
