"""An event from detection to resolution: reverts, successors, responses, contracts and the registry."""

import pytest

from tests.support.stories import (
    ACCEPT,
    ACK,
    WAIT,
    Story,
    alter,
    cases,
    contract,
    describe,
    drop_table,
    play,
    rebuild,
    register,
    time_of,
)

pytestmark = pytest.mark.dbt2

TABLE = "id integer not null, amount decimal(10,2), note varchar, z date"
TYPES = {"id": "integer!", "amount": "decimal(10,2)", "note": "varchar", "z": "date"}
V1 = contract("1.0", **TYPES)
ORIGINAL = rebuild(TABLE)


def with_(old, new, **more):
    assert old in TABLE
    return rebuild(TABLE.replace(old, new), **more)


def amount(kind, **more):
    return with_("decimal(10,2)", kind, **more)


def without(name):
    return {key: kind for key, kind in TYPES.items() if key != name}


def story(steps, *expected, status=None, columns=TABLE, **options):
    return Story(columns, steps, list(expected), pipeline_status=status, **options)


NO_NOTE = alter("drop column note")

STORIES = {
    "stays_open": story([NO_NOTE, WAIT, WAIT], "column_drop note: paused", status="paused"),
    "ack_keeps_the_pause": story([NO_NOTE, ACK], "column_drop note: paused", status="paused"),
    "ack_accepts_the_harmless": story([amount("decimal(12,2)"), ACK], "type_change amount: accepted"),
    "ack_leaves_breaking_open": story(
        [NO_NOTE, ACK], "column_drop note: acknowledged", entry={"slo_tier": 3}, status="degraded"
    ),
    "accepted": story([NO_NOTE, ACK, ACCEPT], "column_drop note: accepted", status="running"),
    "accept_moves_the_baseline": story(
        [amount("decimal(12,2)"), ACCEPT, ORIGINAL],
        "type_change amount: accepted",
        "type_change amount: paused",
    ),
    "reverted": story([amount("varchar"), ORIGINAL], "type_change amount: reverted", status="running"),
    "reverted_at_the_end": story([NO_NOTE, alter("add column note varchar")], "column_drop note: reverted"),
    "rename_reverted": story(
        [alter("rename column note to memo"), alter("rename column memo to note")],
        "column_rename note>memo: reverted",
    ),
    "weak_rename_reverted": story(
        [with_("z date", "y date"), ORIGINAL], "column_add y: auto_migrated", "column_drop z: reverted"
    ),
    "comes_back": story(
        [NO_NOTE, ORIGINAL, NO_NOTE], "column_drop note: reverted", "column_drop note: paused"
    ),
    "superseded": story(
        [amount("varchar"), ACK, amount("date")],
        "type_change amount: superseded",
        "type_change amount: paused",
    ),
    "successor_keeps_the_pause": story(
        [amount("varchar"), amount("decimal(12,2)")],
        "type_change amount: superseded",
        "type_change amount: paused",
    ),
    "renamed_twice": story(
        [alter("rename column note to memo"), alter("rename column memo to remark")],
        "column_rename note>memo: superseded",
        "column_rename note>remark: paused",
    ),
    "renamed_then_dropped": story(
        [alter("rename column note to memo"), alter("drop column memo")],
        "column_rename note>memo: superseded",
        "column_drop note: paused",
    ),
    "rename_outlives_a_neighbour": story(
        [with_("note", "memo"), with_("note varchar", "memo varchar, extra varchar")],
        "column_rename note>memo: paused",
        "column_add extra: auto_migrated",
    ),
    "returns_with_other_type": story(
        [NO_NOTE, with_("note varchar", "note date")],
        "column_drop note: superseded",
        "type_change note: paused",
    ),
    "reorder_reverted": story(
        [rebuild("z date, id integer not null, amount decimal(10,2), note varchar"), ORIGINAL],
        "column_reorder: reverted",
    ),
    "reorder_outlives_an_add": story(
        [
            rebuild("z date, id integer not null, amount decimal(10,2), note varchar"),
            alter("add column n date"),
        ],
        "column_reorder: open",
        "column_add n: auto_migrated",
    ),
    "reloaded_table": story([drop_table(), WAIT, ORIGINAL], "table_drop: reverted", status="running"),
    "table_returns_broken": story(
        [drop_table(), amount("varchar")], "table_drop: superseded", "type_change amount: paused"
    ),
    "table_drop_accepted": story([drop_table(), ACCEPT, WAIT], "table_drop: accepted", status="running"),
    "paused_add_withdrawn": story(
        [alter("add column n date"), alter("drop column n")],
        "column_add n: reverted",
        entry={"on_column_add": "pause-and-alert"},
    ),
    "tier_3_migrates_widening": story(
        [amount("decimal(12,2)")], "type_change amount: auto_migrated", entry={"slo_tier": 3}
    ),
    "loss_never_migrates": story(
        [NO_NOTE], "column_drop note: paused", entry={"drift_policy": "auto_migrate"}
    ),
    "policy_relaxed_later": story(
        [NO_NOTE, register(on_column_drop="ALERT_ONLY")], "column_drop note: open", status="degraded"
    ),
    "tier_raised_later": story(
        [NO_NOTE, register(slo_tier=1)], "column_drop note: paused", entry={"slo_tier": 3}
    ),
    "tier_lowered_later": story([NO_NOTE, register(slo_tier=3)], "column_drop note: paused"),
    "changed_again_under_a_lower_tier": story(
        [amount("varchar"), register(slo_tier=3), amount("date"), amount("boolean")],
        "type_change amount: superseded",
        "type_change amount: superseded",
        "type_change amount: paused",
    ),
    "former_policy_returns": story(
        [register(on_column_drop="pause_and_alert"), NO_NOTE, register(on_column_drop="alert_continue")],
        "column_drop note: paused",
        entry={"on_column_drop": "alert_continue"},
    ),
    "lower_tier_applies_to_later_changes": story(
        [NO_NOTE, register(slo_tier=3), ACCEPT, alter("drop column z")],
        "column_drop note: accepted",
        "column_drop z: open",
    ),
    "switched_off": story([NO_NOTE, register(enabled=False)], "column_drop note: paused"),
    "closed": story([NO_NOTE, register(enabled=False), ACCEPT], "column_drop note: unwatched"),
    "changed_while_off": story(
        [register(enabled=False), NO_NOTE, register(enabled=True)], "column_drop note: paused"
    ),
    "closed_starts_afresh": story([register(enabled=False), ACCEPT, NO_NOTE, register(enabled=True)]),
    "column_ignored_later": story([NO_NOTE, register(ignore_columns="no*")], "column_drop note: paused"),
    "changed_while_ignored": story(
        [register(ignore_columns="no*"), NO_NOTE, register(ignore_columns=None)], "column_drop note: paused"
    ),
    "ignored_and_watched_again": story(
        [NO_NOTE, register(ignore_columns="no*"), register(ignore_columns=None), ORIGINAL],
        "column_drop note: reverted",
    ),
    "mismatch_outlives_its_contract": story(
        [register(contract_version=None), register(contract_version="1")],
        "contract_mismatch z: paused",
        entry=contract("1", z="timestamp"),
    ),
    "never_seen": story([WAIT, ORIGINAL], columns=None),
    "never_seen_under_contract": story([], "contract_mismatch: paused", columns=None, entry=V1),
    "arrives_under_contract": story([ORIGINAL], "contract_mismatch: reverted", columns=None, entry=V1),
    "keeps_its_contract": story([ORIGINAL], entry=contract("1", ID="INT!", amount="number", note="string")),
    "loader_calls_it_nullable": story([], entry=contract("1", note="varchar!")),
    "breaks_at_first_sight": story(
        [],
        "contract_mismatch amount: paused",
        "contract_mismatch lost: paused",
        entry=contract("1", amount="decimal(12, 2)", lost="date"),
    ),
    "breaks_when_published": story([register(**contract("1", z="timestamp"))], "contract_mismatch z: paused"),
    "mismatch_corrected": story(
        [register(**V1)], "contract_mismatch z: contract_updated", entry=contract("0.9", z="dat")
    ),
    "accepted_mismatch_stays_closed": story(
        [ACCEPT, register(**contract("2", z="timestamp", id="integer"))],
        "contract_mismatch z: accepted",
        entry=contract("1", z="timestamp"),
    ),
    "no_other_columns": story(
        [], "contract_mismatch z: paused", entry=contract("1", **without("z")) | {"additional_fields": False}
    ),
    "bump_describes_a_drop": story(
        [NO_NOTE, register(**contract("2.0", **without("note")))],
        "column_drop note: contract_updated",
        entry=V1,
        status="running",
    ),
    "bump_describes_a_type": story(
        [amount("varchar"), register(**contract("2.0", **TYPES | {"amount": "text"}))],
        "type_change amount: contract_updated",
        entry=V1,
    ),
    "bump_describes_a_rename": story(
        [with_("note", "memo"), register(**contract("2.0", memo="text", **without("note")))],
        "column_rename note>memo: contract_updated",
        entry=V1,
    ),
    "bump_describes_nulls": story(
        [with_(" not null", ""), register(**contract("2.0", **TYPES | {"id": "integer"}))],
        "nullability_change id: contract_updated",
        entry=V1,
    ),
    "bump_about_something_else": story(
        [NO_NOTE, register(**contract("1.1", **TYPES))], "column_drop note: paused", entry=V1
    ),
    "edit_without_a_bump": story(
        [NO_NOTE, register(**contract("1.0", **without("note")))], "column_drop note: paused", entry=V1
    ),
    "older_checkout": story([register(**contract("0.9", gone="date"))], entry=V1),
    "announced_with_the_change": story(
        [amount("varchar", entry=contract("2.0", **TYPES | {"amount": "text"}))], entry=V1
    ),
    "announced_before_the_change": story(
        [register(**contract("2.0", **TYPES | {"amount": "text"})), amount("varchar")],
        "contract_mismatch amount: reverted",
        entry=V1,
    ),
    "restoring_is_no_event": story(
        [amount("varchar"), ACCEPT, ORIGINAL], "type_change amount: accepted", entry=V1
    ),
    "undeclared_column_dropped": story(
        [NO_NOTE], "column_drop note: paused", entry=contract("1", id="integer")
    ),
}


@pytest.fixture(scope="module")
def played(warehouse, new_project):
    project = new_project(warehouse)
    results = play(project, STORIES)
    statuses = {row["source_id"]: row for row in project.rows("pipeline_status")}
    return project, results, project.events(), statuses


def events_of(played, name):
    return [event for event in played[2] if event["source_id"] == f"s.{name}"]


@pytest.mark.parametrize(("warehouse", "name"), cases(STORIES), indirect=["warehouse"], scope="module")
def test_story(played, name):
    story = STORIES[name]
    assert [describe(event) for event in events_of(played, name)] == story.expected
    if story.pipeline_status:
        assert played[3][f"s.{name}"]["pipeline_status"] == story.pipeline_status


def test_each_response_records_who_when_and_why(played):
    (event,) = events_of(played, "accepted")
    assert (event["acknowledged_by"], event["acknowledged_note"], event["tta_minutes"]) == (
        "ana",
        "because",
        9,
    )
    assert (event["resolved_by"], event["resolved_note"], event["ttr_minutes"]) == ("ana", "because", 19)
    assert (event["detected_at"], event["counts_toward_mttr"]) == (time_of(1), True)


def test_a_successor_is_unacknowledged_and_keeps_the_first_detection(played):
    first, second = events_of(played, "superseded")
    assert (second["status"], second["detected_at"]) == ("open", time_of(1))
    assert (second["supersedes_event_id"], second["old_type"]) == (first["event_id"], first["old_type"])
    assert not first["counts_toward_mttr"]


def test_a_change_that_comes_back_is_a_new_event(played):
    first, second = events_of(played, "comes_back")
    assert first["event_id"] != second["event_id"]
    assert second["detected_at"] == time_of(3)


def test_reports_keep_the_tier_and_rule_of_the_time(played):
    (event,) = events_of(played, "tier_raised_later")
    assert (event["slo_tier"], event["action"], event["pipeline_status"]) == (3, "alert_continue", "paused")


def test_only_a_promised_column_violates_the_contract(played):
    assert events_of(played, "bump_about_something_else")[0]["is_contract_violation"]
    assert not events_of(played, "undeclared_column_dropped")[0]["is_contract_violation"]


def test_a_lower_version_never_takes_over_and_every_run_says_so(played):
    project, results, *_ = played
    rows = project.rows("contracts", "source_id = 's.older_checkout'")
    assert [(row["contract_version"], row["is_current"]) for row in rows] == [("1.0", True)]
    assert "declares contract version 0.9, but 1.0 is published" in results[-1].output


def test_contract_fields_keep_each_version(played):
    rows = played[0].rows("contract_fields", "source_id = 's.bump_describes_a_drop'", "2, ordinal_position")
    assert [(r["contract_version"], r["is_current"], r["column_name"], r["is_nullable"]) for r in rows] == [
        *[("1.0", False, name, name != "id") for name in TYPES],
        *[("2.0", True, name, name != "id") for name in without("note")],
    ]


def test_a_missing_table_is_listed(played):
    assert played[3]["s.never_seen_under_contract"]["check_status"] == "missing"
    assert played[3]["s.never_seen"]["check_status"] == "checked"
    assert "s.closed" not in played[3]
