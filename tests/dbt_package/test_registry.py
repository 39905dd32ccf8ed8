"""Registry entries as people write them, good and bad, and names that need quoting."""

import json

import pytest

pytestmark = pytest.mark.dbt2

ODD_COLUMNS = ['"order"', '"driver\'s fee €"', '"2nd Leg"', '"{{ 1 }}; -- %s /* \\"', "z"]
ODD_OWNER = 'O\'Brien \\ "Ünïcode" {% raw %}{{ 1 }}{% endraw %}; -- $$ %s'
BAD_ENTRIES = {
    "tier_7": ({"slo_tier": 7}, "slo_tier is '7'. Use one of 1, 2, 3."),
    "tier_true": ({"slo_tier": True}, "slo_tier is 'True'"),
    "misspelt_key": ({"slo_teir": 3}, "unknown key 'slo_teir'. Did you mean 'slo_tier'?"),
    "misspelt_action": ({"slo_tier": 3, "on_column_drop": "alert_contine"}, "Did you mean 'alert_continue'?"),
    "list_owner": ({"owner": ["a", "b"]}, "owner must be one value"),
    "bad_poll": ({"poll_minutes": "often"}, "poll_minutes is 'often'"),
    "nested_patterns": ({"ignore_columns": [["a"]]}, "ignore_columns must be a list of patterns"),
    "bad_version": ({"contract_version": "latest"}, "contract_version is 'latest'"),
    "secret_route": ({"notify": {"url": "https://hooks.example.com/T0PSECRET"}}, "unknown key 'url'"),
    "not_a_mapping": ("tier 1", "must be a mapping"),
}
# For each key: an odd spelling, and what is stored.
SPELT = {
    "slo_tier": (" 2 ", 2),
    "kind": ("EXTERNAL", "external"),
    "drift_policy": ("Pause and alert", "pause_and_alert"),
    "migrate_destination": ("Yes", True),
    "poll_minutes": ("1_0.5", 10.5),
    "ignore_columns": (["_a*", 7], '["_a*","7"]'),
}


def table(name, entry=None, **more):
    return {
        "name": name,
        "identifier": "plain",
        **({"config": {"meta": {"seawall": entry}}} if entry else {}),
        **more,
    }


@pytest.fixture(scope="module")
def built(warehouse, new_project):
    project = new_project(warehouse)
    warehouse.execute(
        "create table raw.plain (id integer, total integer, z date)",
        'create schema "Odd Schema"',
        f'create table "Odd Schema"."Sélect\'s Table" ({" integer, ".join(ODD_COLUMNS)} integer)',
        'create table "Odd Schema".plain (other date)',
        f"create table raw.{'long' * 15} (id integer, total integer)",
    )
    spelt = {key: written for key, (written, _) in SPELT.items()} | {"status": "In review"}
    inherited = {"slo_tier": 2, "owner": "crm", "kind": "Vendor", "notify": {"channel": "slack"}}
    project.set_sources(
        [
            {"name": "bad", "tables": [table(name, entry) for name, (entry, _) in BAD_ENTRIES.items()]},
            {"name": "typo", "tables": [table("meta_key", config={"meta": {"seawal": {"slo_tier": 1}}})]},
            {
                "name": "crm",
                "config": {"meta": {"seawall": inherited}},
                "tables": [
                    table("inherits"),
                    table("overrides", {"slo_tier": "1", "on_type_change": "Alert-Only"}),
                ],
            },
            {"name": "plain", "tables": [table("unregistered"), table("long", identifier="long" * 15)]},
            {"name": "off", "tables": [table("disabled", config={"enabled": False})]},
            {"name": "spelt", "tables": [table("oddly", spelt), table("off", {"enabled": " Off "})]},
            {
                "name": "odd",
                "schema": "Odd Schema",
                "quoting": {"schema": True, "identifier": True},
                "tables": [
                    table("It's odd", {"slo_tier": 1, "owner": ODD_OWNER}, identifier="Sélect's Table")
                ],
            },
        ]
    )
    project.set_models(
        on_bad="select id from {{ source('bad', 'misspelt_action') }}",
        on_good="select id from {{ source('plain', 'long') }}",
        on_odd="select z from {{ source('odd', \"It's odd\") }}",
    )
    first = project.dbt("run", "--warn-error", "--log-path", "logs").succeeded()
    warehouse.execute(
        "alter table raw.plain drop column total",
        f"alter table raw.{'long' * 15} drop column total",
        'alter table "Odd Schema"."Sélect\'s Table" rename column "driver\'s fee €" to "Fee ""net"""',
    )
    second = project.dbt("run", "--exclude", "package:seawall", "--log-path", "logs")
    return project, first, second, {row["source_id"]: row for row in project.rows("source_registry")}


@pytest.mark.parametrize("name", BAD_ENTRIES)
def test_a_bad_entry_is_reported_with_its_place_on_every_run(built, name):
    _, first, second, registry = built
    problems = registry[f"bad.{name}"]["problems"]
    assert problems.startswith(f"models/sources.yml: source bad.{name}: config.meta.seawall: ")
    assert BAD_ENTRIES[name][1] in problems
    assert problems in first.output
    assert problems in second.output


def test_a_value_may_be_spelt_oddly(built):
    (row,) = built[0].rows("seawall_log_sources", "source_id like 'spelt.%'")
    row["ignore_columns"] = row["ignore_columns"].replace(" ", "")
    assert {key: row[key] for key in SPELT} == {key: stored for key, (_, stored) in SPELT.items()}
    assert row["problems"] is None


def test_a_misspelt_seawall_key_is_noticed(built):
    assert "found 'seawal'. Did you mean 'seawall'?" in built[3]["typo.meta_key"]["problems"]


def test_only_the_bad_source_is_held_to_the_strictest_policy(built):
    _, _, second, registry = built
    assert (second.statuses["on_bad"], second.statuses["on_good"]) == ("error", "success")
    assert (registry["bad.tier_7"]["slo_tier"], registry["bad.tier_7"]["on_column_add"]) == (
        1,
        "pause_and_alert",
    )


def test_a_secret_in_a_route_reaches_no_table_or_log(built):
    project, first, *_ = built
    everything = first.output + str(project.rows("seawall_log_sources"))
    assert "T0PSECRET" not in everything + (project.path / "logs/dbt.log").read_text()


@pytest.mark.dbt_core_only("dbt 2 shows a macro only the table's entry")
def test_a_tables_keys_win_one_by_one(built):
    inherits, overrides = built[3]["crm.inherits"], built[3]["crm.overrides"]
    keys = ["slo_tier", "owner", "kind", "on_type_widen", "poll_minutes", "problems"]
    assert [inherits[key] for key in keys] == [2, "crm", "vendor", "alert_continue", 60, None]
    assert [overrides[key] for key in keys] == [1, "crm", "vendor", "alert_continue", 5, None]
    assert (inherits["on_type_change"], overrides["on_type_change"]) == ("pause_and_alert", "alert_continue")
    assert json.loads(overrides["notify"]) == [{"channel": "slack"}]


def test_a_source_with_no_entry_is_watched_as_unowned_tier_3(built):
    project, _, _, registry = built
    row = registry["plain.unregistered"]
    assert (row["slo_tier"], row["is_unowned"], row["is_registered"]) == (3, True, False)
    assert [(e["change_type"], e["action"]) for e in project.events("plain.unregistered")] == [
        ("column_drop", "alert_continue")
    ]
    assert "off.disabled" not in registry


def test_odd_names_stay_as_they_are(built):
    project, _, second, registry = built
    assert registry["odd.It's odd"]["owner"] == 'O\'Brien \\ "Ünïcode" {{ 1 }}; -- $$ %s'
    (event,) = project.events("odd.It's odd")
    assert (event["old_column_name"], event["column_name"]) == ("driver's fee €", 'Fee "net"')
    assert 'driver\'s fee € renamed to Fee "net"' in second.messages["on_odd"]
    columns = project.rows("current_columns", "source_id like 'odd.%'", "ordinal_position")
    assert [row["column_name"] for row in columns][:4] == [
        "order",
        'Fee "net"',
        "2nd Leg",
        "{{ 1 }}; -- %s /* \\",
    ]


def test_a_table_is_its_schema_and_name(built):
    rows = built[0].rows("current_columns", "source_id like 'plain.%'", "source_id, ordinal_position")
    assert [row["column_name"].lower() for row in rows] == ["id", "id", "z"]
