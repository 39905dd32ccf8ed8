import json
from pathlib import Path

import pytest

from seawall.contracts.binding import bind
from seawall.contracts.compiling import compile_sources
from seawall.contracts.definitions import Definition
from seawall.contracts.formats.compact import keys_of, to_compact
from seawall.contracts.listing import search
from seawall.contracts.loading import Loaded, load_paths
from seawall.core.errors import InputError
from seawall.core.files import write_files
from seawall.core.rules import rule_table
from seawall.dbt_project.project import DbtProject

COMPACT = """\
source: crm.deals
contract_version: 1.10
SLO_Tier: 1
on_column_drop: Pause-And-Alert
notify: {channel: pagerduty, severity: Critical}
fields:
  - {name: on, type: VARCHAR, nullable: no, note: "18 characters, é"}
  - {name: null, type: float, min: 0}
  - {name: stage, type: varchar, accepted_values: [open, no, 007, 1, null]}
changes:
  - {version: 1.10, date: 3 Feb 2026, change: stage added}
"""
LEGACY = """\
contract:
  name: app_events
  version: 1.0.0
  status: documented_legacy
  schema:
    primary_key: event_id
    fields:
      - { name: user_id, type: string, nullable: true, observed_null_rate: 0.02 }
      - { name: seen_at, type: union[timestamp,string], nullable: false, notes: 'ISO text or epoch ms' }
  guarantees: {freshness: 'best effort, typically <= 45 minutes'}
  consumers_known: [growth_dashboard]
quality_gates:
  - {name: row_count_within_baseline, layer: raw, mode: observe, threshold: 0.50_to_2.00_of_dow_baseline}
  - {name: user_id_null_rate, threshold: 0.03}
  - {name: total_distribution_z_shift, layer: curated, warn_threshold: 3.0, block_threshold: 5.0}
  - {check: unique, column: [a, b], mode: BLOCK}
"""
DBT = """\
sources:
  - name: crm
    config: {meta: {seawall: {owner: sales, slo_tier: 3}}}
    tables:
      - name: deals
        config: {meta: {seawall: {slo_tier: 2, contact: "{{ env_var('C') }}"}}}
      - name: notes
        config: {meta: {seawall: {contract_version: "2.0"}}}
        columns: [{name: id, data_type: bigint, constraints: [{type: not_null}]}]
  - name: web
    tables: [{name: notes}, {name: events, identifier: app_events}]
"""


def load(**texts):
    loaded = Loaded()
    for name, text in texts.items():
        loaded.add_text(text, f"{name}.yml")
    return loaded


def bound(**texts):
    loaded = load(dbt=DBT, **texts)
    sources = bind(loaded.definitions, loaded.dbt_sources, loaded.problems)
    return sources, [f"{problem.code} {problem.place}: {problem.message}" for problem in loaded.problems]


def test_compact():
    loaded = load(c=COMPACT)
    assert loaded.problems == []
    assert to_compact(loaded.definitions[0]) == {
        "source": "crm.deals",
        "contract_version": "1.10",
        "slo_tier": 1,
        "on_column_drop": "pause_and_alert",
        "notify": [{"channel": "pagerduty", "severity": "critical"}],
        "fields": [
            {"name": "on", "type": "VARCHAR", "nullable": False, "description": "18 characters, é"},
            {"name": "null", "type": "float", "min": 0},
            {"name": "stage", "type": "varchar", "accepted_values": ["open", "no", "007", 1, None]},
        ],
        "changes": [{"version": "1.10", "date": "2026-02-03", "change": "stage added"}],
    }


def test_legacy():
    loaded = load(c=LEGACY)
    (contract,) = loaded.definitions
    assert loaded.problems == []
    assert (contract.source, contract.status, contract.primary_key) == (
        "app_events",
        "documented_legacy",
        ("event_id",),
    )
    assert [field.type for field in contract.fields] == ["string", "union[timestamp, string]"]
    assert [consumer.name for consumer in contract.consumers] == ["growth_dashboard"]
    assert [(gate.name, gate.check, gate.columns, gate.mode) for gate in contract.quality_gates] == [
        ("row_count_within_baseline", "row_count_within_baseline", (), "observe"),
        ("user_id_null_rate", "null_rate", ("user_id",), "observe"),
        ("total_distribution_z_shift", "distribution_z_shift", ("total",), "observe"),
        ("a_b_unique", "unique", ("a", "b"), "block"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_saved_on_windows_gives_the_same_contract(tmp_path, encoding):
    (tmp_path / "C.YML").write_bytes(COMPACT.replace("\n", "\r\n").encode(encoding))
    assert load_paths([tmp_path]).definitions == load(c=COMPACT).definitions


def test_a_file_holds_one_entry_a_list_or_several_documents():
    text = "x-shared: &s {owner: o}\n---\nsource: a\n---\n- {source: b, <<: *s}\n- {source: c}\n---\n"
    assert [(d.source, d.registry) for d in load(c=text).definitions] == [
        ("a", {}),
        ("b", {"owner": "o"}),
        ("c", {}),
    ]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("slo_teir: 1", "c.yml:3:1: unknown key 'slo_teir'. Did you mean 'slo_tier'?"),
        ("slo_tier: 7", "c.yml:3:1: slo_tier is '7'. Use one of 1, 2, 3."),
        ("fields: [{name: a, required: true}]", "unknown key 'required'. Did you mean 'nullable'?"),
        ("fields: [{type: int}]", "this field has no `name`"),
        ("fields: {a: int}", "fields is not a list"),
        ("sunset_date: 03/04/2026", "could be day or month first"),
        ("notify: https://hooks.example/T0/secret", "may be a secret"),
        ("quality_gates: [{name: amount_is_fine}]", "does not say what it checks"),
        ("Source: b", "'Source' repeats 'source' on line 1"),
    ],
)
def test_a_fault_is_named_with_its_place(line, problem):
    (found,) = load(c=f"source: a\ncontract_version: 1\n{line}").problems
    assert problem in str(found) and "T0" not in str(found)


def test_files_and_dbt_meta_are_merged_and_bound_by_id_or_table_name():
    sources, problems = bound(a="{source: CRM.deals, slo_tier: 2, runbook: r}", b=LEGACY)
    assert problems == []
    assert sources["crm.deals"].registry == {"owner": "sales", "slo_tier": 2, "runbook": "r"}
    assert [contract.source for contract in sources["web.events"].contracts] == ["app_events"]
    assert [(f.name, f.type, f.nullable) for f in sources["crm.notes"].contracts[0].fields] == [
        ("id", "bigint", False)
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (
            "{source: deals, slo_tier: 1}",
            "conflict dbt.yml:6:35: slo_tier of crm.deals is 2 here, but 1 at a.yml:1:17",
        ),
        ("source: notes", "ambiguous-source a.yml:1:1: 'notes' could be crm.notes or web.notes"),
        ("source: crm.dealz", "unknown-source a.yml:1:1: no dbt source is called 'crm.dealz'"),
        (
            "{source: crm.notes, contract_version: 2.1}",
            "conflict a.yml:1:21: contract 2.1 of crm.notes differs",
        ),
        (
            "[{source: deals, contract_version: 1}, {source: deals, contract_version: 1.0}]",
            "duplicate-contract",
        ),
        (str([{"source": "deals", "contract_version": n} for n in (1, 2, 3)]), "too-many-versions"),
    ],
)
def test_definitions_that_disagree_are_errors(text, problem):
    (found,) = bound(a=text)[1]
    assert found.startswith(problem)


def test_the_highest_decided_version_of_each_major_is_live():
    statuses = {"1.0": "published", "1.1": "retired", "2.9": "active", "2.10": "deprecated", "3.0": "draft"}
    text = str([{"source": "deals", "contract_version": v, "status": s} for v, s in statuses.items()])
    sources, problems = bound(a=text)
    assert ([contract.contract_version for contract in sources["crm.deals"].live_contracts], problems) == (
        ["2.10"],
        [],
    )


def compiled_details(source):
    line = compile_sources([source], Path()).splitlines()[3]
    return json.loads(line)["contracts"][0]["details"]


def test_a_contract_inherits_the_descriptive_keys_that_only_its_entry_says():
    sources, problems = bound(
        entry="{source: web.events, domain: growth, description: Any, tags: [clicks], sensitivity: pii, "
        "retention: 2 years, gate_window: 1 day}",
        contract="{source: web.events, contract_version: 1.0.0, description: One tap}",
    )
    assert problems == []
    assert compiled_details(sources["web.events"]) == {
        "description": "One tap",
        "domain": "growth",
        "tags": ["clicks"],
        "sensitivity": "pii",
        "retention": "2 years",
        "x_inherited": ["domain", "tags", "sensitivity", "retention"],
    }
    assert [row.source_id for row in search(sources.values(), "clicks")] == ["web.events"]


def test_no_copy_of_a_sensitivity_can_outrank_the_one_in_dbt_meta():
    loaded = load(
        dbt="sources: [{name: s, tables: [{name: t, meta: {seawall: {domain: sales, sensitivity: pii}}}]}]",
        entry="{source: s.t, domain: other, sensitivity: public}",
        contract="{source: s.t, contract_version: 1.0.0}",
    )
    sources = bind(loaded.definitions, loaded.dbt_sources, [])
    assert compiled_details(sources["s.t"]) == {"domain": "sales", "x_inherited": ["domain"]}


@pytest.mark.parametrize("variable", ["DBT_TARGET_PATH", "DBT_ENGINE_TARGET_PATH"])
def test_the_target_folder_follows_either_of_dbts_variables(monkeypatch, tmp_path, variable):
    monkeypatch.setenv(variable, "built")
    assert DbtProject(tmp_path, {"target-path": "unused"}).target_dir() == tmp_path / "built"


def test_dbt_accepts_every_key_of_a_contract():
    known_to_dbt = {row["registry_key"] for row in rule_table("registry_keys")}
    assert set(keys_of(Definition)) - known_to_dbt == {"source", "fields"}


def test_a_failed_write_changes_no_file(tmp_path):
    (tmp_path / "kept.yml").write_text("old")
    with pytest.raises(InputError, match="cannot be written"):
        write_files({tmp_path / "kept.yml": "new", tmp_path / "kept.yml" / "below.yml": "x"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept.yml": "old"}
