"""The commands that need only files, in a repository without dbt."""

import json
import subprocess

import pytest
import yaml

from seawall.contracts.loading import load_paths
from tests.support.project import Project
from tests.support.running import seawall, words

COMPACT = """\
source: shop.orders
contract_version: 1.0.0
status: draft  # for now
owner: billing
domain: Sales
fields:
  - {name: id, type: integer, description: The invoice number}
"""
ODCS = """\
apiVersion: v3.1.0
kind: DataContract
id: shop
version: 1.0.0
status: draft  # for now
team: {name: billing}
schema:
  - name: orders
    properties:
      - {name: id, logicalType: integer}
"""
TWIN = "  - name: twin\n    properties:\n      - {name: id}\n"


@pytest.fixture
def repo(tmp_path):
    folder = Project.__new__(Project)
    folder.path = tmp_path
    folder.run = lambda line: seawall(folder, "contract", *line.split(), now="2031-04-09T09:00:00Z")
    folder.contracts = lambda: load_paths([tmp_path / "contracts"]).definitions
    return folder


@pytest.mark.parametrize("text", [COMPACT, ODCS], ids=["compact", "odcs"])
def test_a_whole_life_is_logged(repo, text):
    file = repo.write("contracts/orders.yml", text)
    for move in ("review", "draft", "review", "publish", "deprecate --sunset 2031-06-30", "retire"):
        repo.run(f"{move} orders --reason =why").succeeded()
    assert "status: retired  # for now" in file.read_text()
    log = repo.run("log orders --format json").json()
    assert [row["status"] for row in log] == [
        "retired",
        "deprecated",
        "published",
        "review",
        "draft",
        "review",
    ]
    assert {(row["date"], row["by"], row["reason"]) for row in log} == {("2031-04-09", "ann", "=why")}
    assert ",'=why," in repo.run("log orders --format csv").stdout
    assert repo.contracts()[0].sunset_date == "2031-06-30"


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (COMPACT, "publish orders", "is draft, and cannot move to published. It can move to review"),
        (COMPACT.replace("draft", "published"), "retire orders", "It can move to deprecated"),
        (COMPACT.replace("draft", "published"), "deprecate orders", "Add --sunset DATE"),
        (COMPACT.replace("draft", "published"), "deprecate orders --sunset 2020-01-01", "has passed"),
        (COMPACT.replace("draft", "review").replace("owner", "contact"), "publish orders", "has no owner"),
        (ODCS.replace("draft", "proposed") + TWIN, "publish orders", "id has no type"),
        (COMPACT, "review orders --version 9", "has no version 9"),
        (COMPACT, "bump orders --reason x --restore 0.9", "is not in the files or their git history"),
        (
            "---\n".join(
                COMPACT.replace("1.0.0", v).replace("draft", s)
                for v, s in [("1", "deprecated"), ("2", "published"), ("3", "review")]
            ),
            "publish orders",
            "third live major version",
        ),
    ],
)
def test_a_refused_move_changes_nothing(repo, text, line, message):
    file = repo.write("contracts/orders.yml", text)
    result = repo.run(line)
    assert (result.exit_code, file.read_text()) == (2, text)
    assert message in words(result.stderr)


def test_one_object_of_an_active_contract_is_deprecated_alone(repo):
    repo.write("contracts/shop.yml", ODCS.replace("draft", "active") + TWIN)
    repo.run("deprecate orders --sunset 2031-06-30").succeeded()
    assert [contract.status for contract in repo.contracts()] == ["deprecated", "published"]


@pytest.mark.parametrize("text", [COMPACT, ODCS], ids=["compact", "odcs"])
def test_a_version_from_git_is_restored_beside_the_current_one(repo, text):
    text = text.replace("draft", "active")
    repo.write("contracts/orders.yml", text)
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm one"):
        subprocess.run(["git", *command.split()], cwd=repo.path, check=True)
    repo.write("contracts/orders.yml", text.replace("1.0.0", "2.0.0").replace("name: id", "name: key"))
    repo.run("bump orders --reason back --restore 1.0 --keep-old --sunset 2031-06-30").succeeded()
    found = sorted((c.contract_version, c.status, c.fields[0].name) for c in repo.contracts())
    assert found == [("2.0.0", "deprecated", "key"), ("3.0.0", "published", "id")]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", ["shop.orders", "web.clicks"]),
        ("INVOICE", ["shop.orders"]),
        ("--owner Billing --domain sales --status draft --tier 3", ["shop.orders"]),
        ("--tier 1 --status active", ["web.clicks"]),
        ("invoice --tier 1", []),
    ],
)
def test_list_searches_and_filters(repo, flags, expected):
    repo.write("contracts/orders.yml", COMPACT)
    repo.write("contracts/clicks.yml", "{source: web.clicks, contract_version: 1, slo_tier: 1, fields: [at]}")
    assert [row["source_id"] for row in repo.run(f"list {flags} --format json").json()] == expected
    assert all(name in repo.run(f"list {flags} --format markdown").stdout for name in expected)


def test_a_file_names_its_source_and_dbts_flags_are_accepted(repo):
    repo.write("contracts/x.yml", COMPACT)
    flags = "--profile p --profiles-dir . --target t"
    for line in ("review contracts/x.yml", "log contracts/x.yml", "list", "lint", "export", "new a.b"):
        repo.run(f"{line} {flags}").succeeded()
    assert repo.run("log contracts/x.yml --format json").json()[0]["status"] == "review"
    assert repo.run("log " + "x" * 5000).exit_code == 2


def test_a_missing_owner_is_shown_at_the_level_where_odcs_has_its_team(repo):
    source = "    customProperties:\n      - {property: source, value: shop.orders}\n"
    repo.write("contracts/x.yml", ODCS.replace("team: {name: billing}\n", "") + source)
    [finding] = repo.run("lint --format json").json()
    assert (finding["code"], finding["line"], finding["column"]) == ("no-owner", 4, 1)


@pytest.mark.parametrize("text", [COMPACT, ODCS], ids=["compact", "odcs"])
def test_json_with_an_escaped_emoji_is_edited_in_place(repo, text):
    file = repo.write("contracts/x.json", json.dumps(yaml.safe_load(text) | {"domain": "🌊"}, indent=2))
    repo.run("review orders").succeeded()
    assert json.loads(file.read_text())["domain"] == "🌊"
    assert repo.contracts()[0].status == "review"
