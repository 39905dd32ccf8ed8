"""Contract files, through `seawall sync` and real dbt runs."""

from types import SimpleNamespace

import pytest

from tests.support.running import seawall
from tests.support.stories import describe

pytestmark = pytest.mark.dbt2

HOSTILE = "it's {{ 1/0 }} {% endraw %} {# #} \\ é"
TABLES = (
    "plain",
    "either",
    "moving",
    "declared",
    "drafted",
    "adopted",
    "rolled_back",
    "clashing",
    "retiring",
)


def version(source, number, *names, **more):
    fields = [{"name": name, "type": "integer"} if isinstance(name, str) else name for name in names]
    return {"source": source, "contract_version": number, "fields": fields, **more}


def publish(project, contracts, *, entries=()):
    tier_one = [{"source": f"s.{name}", "slo_tier": 1} for name in TABLES]
    project.write("contracts/registry.yml", [*tier_one, *entries])
    project.write("contracts/all.yml", [contract for versions in contracts.values() for contract in versions])
    seawall(project, "sync").succeeded()


@pytest.fixture(scope="module")
def history(warehouse, new_project):
    project = new_project(warehouse)
    warehouse.execute(
        *(f"create table raw.{name} (id integer, fee integer)" for name in (*TABLES, "outside"))
    )
    project.set_sources({f"s.{name}": None for name in TABLES} | {"s.plain": {"owner": "in dbt"}})
    project.set_models(reader="select id from {{ source('s', 'plain') }}")
    cost = {"name": "cost", "type": "integer", "renamed_from": "fee"}
    contracts = {
        "plain": [version("plain", "1.0", "id", "fee", description=HOSTILE, contact=HOSTILE)],
        "either": [version("either", "1", {"name": "id", "type": "union[timestamp, any_integer]"})],
        "moving": [
            version("moving", "1", "id", "fee", status="deprecated"),
            version("moving", "2", "id", "cost"),
        ],
        "retiring": [version("retiring", "1", "id", "fee"), version("retiring", "2", "id", "cost")],
        "declared": [
            version("declared", "1", "id", "fee"),
            version("declared", "2", "id", cost, status="draft"),
        ],
        "drafted": [version("drafted", "1", "absent", status="draft")],
        "adopted": [version("adopted", "1.0", "id")],
        "rolled_back": [version("rolled_back", "1.10", "id")],
    }
    outside = {"source": "legacy.outside", "relation": "raw.outside", "slo_tier": 1}
    publish(project, contracts, entries=[outside])
    seen = SimpleNamespace(project=project, first=project.dbt("run").succeeded())
    seen.first_events = project.events()

    warehouse.execute(
        *(f"alter table raw.{name} rename column fee to cost" for name in ("moving", "declared")),
        *(f"alter table raw.{name} drop column fee" for name in ("plain", "outside", "adopted")),
    )
    seen.violations = seawall(project, "violations", "--format", "json").json()
    seen.second = project.dbt("run", "--select", "reader")

    (event,) = project.events("s.adopted")
    adoption = {"version": "1.1", "resolves": [event["event_id"]]}
    contracts["adopted"] = [version("adopted", "1.1", {"name": "id"}, changes=[adoption])]
    contracts["rolled_back"] = [version("rolled_back", "1.9", "absent")]
    contracts["retiring"][0]["status"] = "retired"
    publish(project, contracts, entries=[outside])
    project.set_sources(
        {f"s.{name}": None for name in TABLES[:-2]} | {"s.clashing": {"slo_tier": 2}, "s.retiring": None}
    )
    seen.third = project.run_operation("seawall.detect").succeeded()
    return seen


def events(history, source):
    return [describe(event) for event in history.project.events(source)]


def test_tables_that_keep_their_contracts_give_no_event(history):
    assert history.first_events == []
    assert "checked 10 sources" in history.first.output and "WARNING" not in history.first.output


def test_a_file_sets_the_policy_and_keeps_its_text(history):
    assert history.second.statuses["reader"] == "error"
    assert f"Owner: in dbt ({HOSTILE})" in history.second.messages["reader"]
    (event,) = history.project.events("s.plain")
    assert (event["is_contract_violation"], event["contract_version"]) == (True, "1.0")


def test_a_relation_that_is_no_dbt_source_is_watched(history):
    assert events(history, "legacy.outside") == ["column_drop fee: paused"]


def test_a_table_may_match_either_live_version(history):
    errors = [(v["source_id"], v["kind"]) for v in history.violations if v["severity"] == "error"]
    assert errors == [("s.declared", "missing_column"), ("s.plain", "missing_column")]
    assert events(history, "s.moving") == []
    versions = history.project.rows("contracts", "source_id = 's.moving'", "contract_version")
    assert [(v["status"], v["is_live"], v["is_current"]) for v in versions] == [
        ("deprecated", True, False),
        ("published", True, True),
    ]


def test_retiring_the_version_that_the_table_follows_is_a_mismatch(history):
    assert events(history, "s.retiring") == ["contract_mismatch cost: paused"]


def test_a_draft_enforces_nothing_but_may_declare_a_rename(history):
    assert events(history, "s.drafted") == []
    assert events(history, "s.declared") == ["column_rename fee>cost: paused"]
    assert history.project.events("s.declared")[0]["rename_confidence"] == "certain"


def test_a_version_resolves_the_events_that_it_adopts(history):
    assert events(history, "s.adopted") == ["column_drop fee: contract_updated"]


def test_a_lower_version_never_takes_over(history):
    assert events(history, "s.rolled_back") == []
    assert "declares contract version 1.9, but 1.10 is published" in history.third.output


def test_a_conflict_that_came_after_the_sync_names_both_places(history):
    conflict = (
        "models/sources.yml: source s.clashing: config.meta.seawall: slo_tier is 2 here, but 1 in contracts/"
    )
    assert conflict in history.third.output


def test_every_change_is_in_the_stream(history):
    changes = history.project.rows("registry_changes", "source_id in ('s.retiring', 's.plain')")
    assert [
        (c["source_id"], c["change_type"], c["changed_keys"], c["contract_version"]) for c in changes
    ] == [
        ("s.plain", "contract_added", None, "1.0"),
        ("s.plain", "source_added", None, "1.0"),
        ("s.retiring", "contract_added", None, "1"),
        ("s.retiring", "contract_added", None, "2"),
        ("s.retiring", "source_added", None, "2"),
        ("s.retiring", "source_changed", "contract_version", "1"),
        ("s.plain", "source_changed", "owner", "1.0"),
        ("s.retiring", "source_changed", "contract_version", "2"),
        ("s.retiring", "status_changed", None, "1"),
    ]


def test_sync_is_deterministic_and_check_finds_a_stale_file(duckdb_project):
    project = duckdb_project
    project.set_sources({"s.a": {"slo_tier": 1}, "s.b": None})
    assert seawall(project, "sync", "--check").exit_code == 0
    project.write("contracts/b.yml", "source: b\nowner: ops\n")
    assert seawall(project, "sync", "--check").exit_code == 1
    seawall(project, "sync").succeeded()
    generated = project.path / "macros" / "seawall_contracts.sql"
    text = generated.read_text()

    project.write("contracts/b.yml", "# reviewed\nowner: ops\nsource: b\n")
    generated.write_bytes(text.replace("\n", "\r\n").encode())
    seawall(project, "sync", "--check").succeeded()
    project.write("contracts/b.yml", "source: b\nowner: sales\n")
    stale = seawall(project, "sync", "--check")
    assert stale.exit_code == 1 and "is stale for s.b" in stale.stdout

    for content, message in [
        ("source: a\nslo_tier: 2", "slo_tier of s.a is 2 here, but 1 at models/sources.yml:"),
        ("{source: b, contract_version: 1, fields: [{name: x, type: intger}]}", "Did you mean 'integer'?"),
    ]:
        project.write("contracts/b.yml", content)
        refused = seawall(project, "sync")
        assert refused.exit_code == 2 and message in refused.stderr
    assert generated.read_text() == text
