"""One morning's drift on several sources is adopted by `contract bump`, and the next run resolves it."""

from types import SimpleNamespace

import pytest

from seawall.contracts.loading import load_paths
from tests.support.running import seawall, words

NOW = "2031-04-09T09:00:00Z"
DROPPED = """\
# Agreed with billing.
source: shop.dropped
contract_version: "1.0"
slo_tier: 1
ignore_columns: [_loaded_*]
fields:
  - {name: id, type: number}  # the key
  - {name: fax, type: string}
  - {name: seen, type: union[timestamp, string]}
quality_gates:
  - {name: fax_null_rate, threshold: 0.5}
  - {name: id_unique}
"""
RENAMED = """\
contract:
  name: shop.renamed
  version: 1.2.0
  slo_tier: 1
  schema:
    primary_key: ref
    fields:
      - { name: ref,  type: string, nullable: false, notes: 'Ten characters' }
      - { name: qty,  type: integer, min: 0 }
quality_gates:
  - {name: ref_unique, mode: observe}
"""
WIDENED = """\
apiVersion: v3.0.2
kind: DataContract
id: widened
version: 1.0.0  # semver
status: active
schema:
  - name: widened
    properties:
      - name: id
        logicalType: integer
        physicalType: integer
"""
PARTLY = (
    "source: shop.partly\ncontract_version: 1.0.0\n"
    "fields: [{name: id, type: integer}, {name: a, type: date}]\n"
)
FLAGGED = """\
source: shop.flagged
contract_version: 1.0.0
slo_tier: 1
fields:
  - {name: id, type: integer, nullable: false}
  - {name: total, type: integer, min: 0}
  - {name: code, type: string}
  - {name: promised, type: date, nullable: false}
"""
SOURCES = ("dropped", "renamed", "widened", "reordered")


@pytest.fixture(scope="module")
def story(new_project, duckdb_warehouse):
    project, seen = new_project(duckdb_warehouse), SimpleNamespace()
    seen.project, execute = project, project.warehouse.execute

    def bump(*arguments):
        return seawall(project, "contract", "bump", *arguments, "--reason", "Agreed: {{ 1 / 0 }} #4", now=NOW)

    execute("""
        create table raw.dropped (id integer, fax varchar, seen varchar, _loaded_at timestamp);
        create table raw.renamed (ref varchar not null, qty integer);
        create table raw.widened (id integer);
        create table raw.reordered (a integer, b varchar);
        create table raw.partly (id integer, a date, secret varchar);
        create table raw.flagged (id integer not null, total integer, code varchar, promised date)
    """)
    columns = [{"name": "a", "data_type": "integer"}, {"name": "b", "data_type": "varchar"}]
    reordered = {"slo_tier": 1, "contract_version": "1.0.0", "columns": columns}
    tiers = {"shop.widened": {"slo_tier": 1}, "shop.partly": {"slo_tier": 1}}
    project.write("contracts/flagged.yml", FLAGGED)
    tiers["shop.flagged"] = {"slo_tier": 1}
    project.set_sources({"shop.dropped": None, "shop.renamed": None, "shop.reordered": reordered, **tiers})
    for name, text in {"dropped": DROPPED, "renamed": RENAMED, "widened": WIDENED, "partly": PARTLY}.items():
        project.write(f"contracts/{name}.yml", text)
    seawall(project, "sync").succeeded()
    project.dbt("run", now="2031-04-09T08:00:00Z").succeeded()
    seen.idle = bump("dropped")
    execute("""
        alter table raw.dropped drop column fax;
        alter table raw.renamed rename column ref to reference;
        alter table raw.widened alter column id type bigint;
        create or replace table raw.reordered (b varchar, a integer);
        alter table raw.partly drop column a;
        alter table raw.partly alter column id type varchar;
        create or replace table raw.flagged (id integer, code varchar not null, promised date, amount bigint)
    """)
    detect = ("run", "--select", "pipeline_status")
    project.dbt(*detect, now="2031-04-09T08:30:00Z")
    seen.before = project.events()
    seen.dry_run, seen.too_low = bump("dropped", "--dry-run"), bump("dropped", "--minor")
    seen.untouched = (project.path / "contracts/dropped.yml").read_text()
    seen.bumps = {name: bump(name) for name in SOURCES[1:]}
    seen.bumps["dropped"] = bump("dropped", "--keep-old", "--sunset", "2031-06-30")
    seen.again = bump("reordered")
    [drop] = [e for e in project.events("shop.partly") if e["change_type"] == "column_drop"]
    seen.one_event = bump(drop["event_id"][:8])
    [loosened] = [e for e in project.events("shop.flagged") if e["column_name"] == "id"]
    seen.wrong_source = bump("dropped", "--event", loosened["event_id"])
    bump("flagged", "--event", loosened["event_id"]).succeeded()
    seen.loosened = (project.path / "contracts/flagged.yml").read_text()
    seen.misspelt = bump("flagged", "--rename", "total=amont")
    seen.no_reason = seawall(project, "contract", "bump", "flagged", "--rename", "total=amount", now=NOW)
    seen.sync = seawall(project, "sync", "--check")
    seen.texts = {path.stem: path.read_text() for path in (project.path / "contracts").iterdir()}
    project.dbt(*detect, now="2031-04-09T09:30:00Z")
    seen.after = project.events()
    seen.restore = bump("renamed", "--restore", "1.2.0")
    return seen


def test_the_next_run_resolves_what_was_adopted_and_nothing_else(story):
    for result in (*story.bumps.values(), story.one_event, story.sync):
        result.succeeded()
    assert {e["resolution"] for e in story.before if e["source_id"] != "shop.flagged"} == {None}
    flagged = [e for e in story.after if e["source_id"] == "shop.flagged"]
    assert {e["resolution"] for e in flagged} == {"contract_updated", "auto_migrated"}
    others = [e for e in story.after if e not in flagged]
    assert [(e["source_id"], e["change_type"], e["resolution"]) for e in others] == [
        ("shop.dropped", "column_drop", "contract_updated"),
        ("shop.partly", "column_drop", "contract_updated"),
        ("shop.partly", "type_change", None),
        ("shop.renamed", "column_rename", "contract_updated"),
        ("shop.reordered", "column_reorder", "contract_updated"),
        ("shop.widened", "type_change", "contract_updated"),
    ]


def test_only_the_changed_lines_are_touched(story):
    kept, _, entry = story.texts["dropped"].partition("changes:\n")
    assert kept == "".join(line for line in DROPPED.splitlines(True) if "fax" not in line).replace(
        "1.0", "2.0"
    )
    assert all(
        text in entry for text in ("2031-04-09", "by: ann", story.before[0]["event_id"], "{{ 1 / 0 }} #4")
    )
    assert "-  - {name: fax, type: string}" in story.bumps["dropped"].stdout
    assert "version: 1.1.0  # semver" in story.texts["widened"]
    assert "logicalType: integer\n        physicalType: bigint" in story.texts["widened"]


def test_a_rename_carries_its_notes_key_and_gate(story):
    text = story.texts["renamed"]
    assert (
        "{ name: reference,  type: string, nullable: false, notes: 'Ten characters', renamed_from: ref }"
        in text
    )
    assert "primary_key: reference\n" in text
    assert "- {name: reference_unique, mode: observe}" in text


def test_the_old_major_stays_live_in_its_own_file(story):
    [old] = load_paths([story.project.path / "contracts/shop.dropped.v1.yml"]).definitions
    assert (old.contract_version, old.status, old.sunset_date) == ("1.0", "deprecated", "2031-06-30")
    assert "fax" in dict(old.field_paths())


def test_one_event_leaves_the_rest_undeclared(story):
    assert "fields: [{name: id, type: integer}]\n" in story.texts["partly"]


def test_what_changes_nothing_says_so(story):
    assert "Nothing to adopt" in story.idle.succeeded().stdout
    assert "Nothing to adopt" in story.again.succeeded().stdout
    assert "1.0 -> 2.0 (major)" in story.dry_run.succeeded().stdout
    assert story.too_low.exit_code == 2
    assert "needs a major one" in words(story.too_low.stderr)
    assert story.untouched == DROPPED


def test_a_version_is_restored_from_the_record(story):
    story.restore.succeeded()
    [contract] = load_paths([story.project.path / "contracts/renamed.yml"]).definitions
    assert (contract.contract_version, contract.primary_key) == ("3.0.0", ("ref",))
    assert [(f.name, f.renamed_from, f.min) for f in contract.fields] == [
        ("ref", "reference", None),
        ("qty", None, 0),
    ]


def test_the_event_flag_adopts_one_dropped_not_null(story):
    kept = FLAGGED.replace("integer, nullable: false", "integer, nullable: true").replace("1.0.0", "2.0.0")
    assert story.loosened.partition("changes:\n")[0] == kept
    assert story.wrong_source.exit_code == 2
    assert "belongs to shop.flagged" in words(story.wrong_source.stderr)


def test_a_declared_rename_and_a_new_not_null_are_adopted_without_a_reason(story):
    assert (story.misspelt.exit_code, "Did you mean 'amount'?" in story.misspelt.stderr) == (2, True)
    assert "Give --reason" in story.no_reason.succeeded().stdout
    [contract] = load_paths([story.project.path / "contracts/flagged.yml"]).definitions
    assert {f.name: (f.type, f.nullable, f.renamed_from, f.min) for f in contract.fields} == {
        "id": ("integer", True, None, None),
        "amount": ("bigint", True, "total", 0),
        "code": ("string", False, None, None),
        "promised": ("date", False, None, None),
    }
    assert "total renamed to amount" in contract.changes[-1].change
