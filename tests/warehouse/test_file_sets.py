"""Sources that are many files, or files whose types DuckDB guesses. The analyzer must agree with dbt."""

import os
from dataclasses import dataclass, field

import duckdb
import pytest

from seawall.core.tables import LiveTable, TableAddress
from seawall.dbt_project.profiles import load_target
from seawall.warehouse.base import connect
from seawall.warehouse.catalog import read_tables
from tests.support.running import seawall
from tests.support.stories import contract, describe, time_of

GOOD = "select 1 as id, 2 as fee"
DOUBLE = "select 1 as id, 2.75::double as fee"
WIDER = "select 1 as id, 2::bigint as fee"
TEXT = "select 1 as id, 'free' as fee"
LACKING = "select 1 as id"
MORE = "select 1 as id, 2 as fee, 3 as tip"
BLANK = "select 1 as id, null as fee"
NO_ROWS = f"{GOOD} where false"
GONE, TOUCHED, SCRAMBLED, CORRUPT = "gone", "touched", "scrambled", "corrupt"
RETYPED, DROPPED = "type_change fee", "column_drop fee"


@dataclass
class Case:
    """`rounds` has what happens to the files before each check, and `open` the open event after each."""

    location: str
    rounds: list[dict[str, str]]
    open: list[str | None] = field(default_factory=list)
    extension: str = "parquet"
    view: str | None = None
    is_accepted: bool = False
    has_contract: bool = False
    ending: str = "reverted"


def drifting(location, drift, event, **more):
    """A good file follows the drifted one before the check, and another after it. Then it is removed."""
    rounds = [{"a": GOOD}, {"b": drift, "c": GOOD}, {"d": GOOD}, {"b": GONE}]
    return Case(location, rounds, [None, event, event, None], **more)


def guessed(extension, *days, open=(), is_one_file=False, **more):
    rounds = [{"a" if is_one_file else name: day} for name, day in zip("abcd", days, strict=False)]
    return Case(f"@/{'a' if is_one_file else '*'}.{extension}", rounds, list(open), extension, **more)


GLOB, UNION = "@/*.parquet", "read_parquet('@/*.parquet', union_by_name = true)"
LAST = [None, None, None]
CASES = {
    "double": drifting(GLOB, DOUBLE, RETYPED),
    "lacking": drifting(GLOB, LACKING, DROPPED),
    "union_double": drifting(UNION, DOUBLE, RETYPED),
    "union_lacking": drifting(UNION, LACKING, DROPPED),
    "folder": drifting("read_parquet('@')", DOUBLE, RETYPED),
    "listed": drifting("read_parquet(['@/a.parquet', '@/*.parquet'])", DOUBLE, RETYPED),
    "csv": drifting("read_csv('@/*.csv', header = true, nullstr = (')'))", DOUBLE, RETYPED, extension="csv"),
    "json": drifting("@/*.json", LACKING, DROPPED, extension="json"),
    "subquery": drifting("(select id, fee from read_parquet('@/*.parquet'))", DOUBLE, RETYPED),
    "view": drifting(GLOB, DOUBLE, "type_change price", view="select id, fee as price from '{}'"),
    "star_view": drifting(UNION, LACKING, DROPPED, view="select * from {}"),
    "listed_view": drifting("['@/*.csv']", TEXT, RETYPED, view="from read_csv({})", extension="csv"),
    "naming_view": drifting(UNION, LACKING, "access_lost", view="select fee from {}", ending="recovered"),
    "corrupt": drifting(GLOB, CORRUPT, "access_lost", ending="recovered"),
    "hive": Case(
        "read_parquet('@/*/*.parquet', hive_partitioning = true)",
        [{"day=x/a": GOOD}, {"day=2/a": GOOD}, {"day=3/a": DOUBLE}, {"day=3/a": GOOD}],
        [None, None, RETYPED, None],
    ),
    "rewritten": Case(GLOB, [dict.fromkeys("abc", GOOD), {"b": DOUBLE}, {"b": GOOD}], [None, RETYPED, None]),
    "all_rewritten": Case(
        GLOB,
        [dict.fromkeys("ab", GOOD), dict.fromkeys("ab", DOUBLE), {"b": GOOD}, {"a": GOOD}],
        [None, RETYPED, RETYPED, None],
    ),
    "then_wider": Case(GLOB, [{"a": GOOD}, {"b": TEXT, "c": WIDER}], [None, *[RETYPED] * 3]),
    "accepted": Case(
        GLOB,
        [{"a": GOOD}, {"b": DOUBLE}, {"c": GOOD, "d": DOUBLE}, {"a": GONE, "b": GONE}],
        [None, RETYPED],
        is_accepted=True,
        ending="accepted",
    ),
    "accepted_drop": Case(
        UNION,
        [{"a": GOOD}, {"b": LACKING}, {"c": LACKING}],
        [None, DROPPED],
        is_accepted=True,
        ending="accepted",
    ),
    "added_then_lost": Case(UNION, [{"a": GOOD}, {"b": MORE}, {}, {"c": GOOD}], [*LAST, "column_drop tip"]),
    "old_oddities": Case(
        UNION,
        [{"a": GOOD, "b": DOUBLE, "c": LACKING, "d": GOOD}, dict.fromkeys("abc", TOUCHED), {}, {"e": DOUBLE}],
        [*LAST, RETYPED],
    ),
    "not_opened_again": Case(UNION, [{"a": GOOD, "b": GOOD}, {"a": SCRAMBLED, "c": GOOD}]),
    "whole_numbers": guessed("csv", DOUBLE, GOOD, DOUBLE),
    "blank_view": guessed("csv", GOOD, BLANK, NO_ROWS, is_one_file=True, view="from '{}'"),
}
for kind in ("csv", "json"):
    for name, is_one in (("file", True), ("glob", False)):
        CASES[f"blank_{kind}_{name}"] = guessed(
            kind, GOOD, BLANK, NO_ROWS, TEXT, open=[*LAST, RETYPED], is_one_file=is_one, has_contract=True
        )
CASES["always_blank"] = guessed("csv", BLANK, NO_ROWS, GOOD, TEXT, open=[*LAST, RETYPED])
CASES["header_first"] = guessed("csv", NO_ROWS, GOOD, is_one_file=True, has_contract=True)
CASES["blank_then_text"] = guessed(
    "json", BLANK, BLANK, BLANK, TEXT, open=[*LAST, RETYPED], has_contract=True
)
CASES["blank_field"] = guessed("json", *(f"select {{'fee': {fee}}} as paid" for fee in ("null", 2, "null")))
CASES["blank_ends_nothing"] = guessed(
    "csv", GOOD, TEXT, BLANK, GOOD, open=[None, RETYPED, RETYPED], is_one_file=True
)


def change_file(path, change):
    path.parent.mkdir(parents=True, exist_ok=True)
    if change == GONE:
        path.unlink()
    elif change == TOUCHED:
        path.touch()
    elif change == CORRUPT:
        path.write_bytes(b"PAR1 and no more")
    elif change == SCRAMBLED:
        before = path.stat()
        path.write_bytes(b"x" * before.st_size)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    else:
        duckdb.execute(f"copy ({change}) to '{path}'")


def change_files(project, number):
    for name, case in CASES.items():
        for stem, change in (case.rounds[number] if case.rounds[number:] else {}).items():
            change_file(project.path / "lake" / name / f"{stem}.{case.extension}", change)


def declare(project):
    """Returns the address of each source."""
    tables, addresses, promise = [], {}, contract("1.0", id="bigint", fee="bigint")
    for name, case in CASES.items():
        location = case.location.replace("@", f"{project.path}/lake/{name}")
        entry = {"slo_tier": 1, "owner": "lake"} | ({"contract_version": "1.0"} if case.has_contract else {})
        meta = {"seawall": entry} | ({} if case.view else {"external_location": location})
        tables.append({"name": name, "columns": promise["columns"], "config": {"meta": meta}})
        if case.view:
            project.warehouse.execute(f"create view raw.{name} as {case.view.format(location)}")
        written = None if case.view else location if "(" in location else f"'{location}'"
        addresses[name] = TableAddress(project.warehouse.database, "raw", name, written)
    project.set_sources([{"name": "lake", "tables": tables}])
    return addresses


def live_columns(project, addresses):
    with connect(load_target(project.path, project.path, target_name="prod")) as warehouse:
        states = read_tables(warehouse, addresses.values())
    return {
        name: [column[:2] for column in states[address].columns]
        for name, address in addresses.items()
        if isinstance(states[address], LiveTable)
    }


def recorded_columns(project):
    found = {}
    for row in project.warehouse.rows("""
        with latest as (
            select distinct on (source_id) * from analytics_seawall.seawall_log_tables order by revision desc
        )
        from latest join analytics_seawall.seawall_log_columns using (source_id, fingerprint)
        where state = 'present' and parent_name is null order by column_number
    """):
        found.setdefault(row["source_id"].split(".")[1], []).append((row["column_name"], row["data_type"]))
    return found


@dataclass
class Round:
    result: object
    events: list
    details: dict
    live: list
    recorded: dict
    violations: list


@pytest.fixture(scope="module")
def rounds(duckdb_warehouse, new_project):
    project, played = new_project(duckdb_warehouse), []
    change_files(project, 0)
    addresses = declare(project)
    project.set_models(fees="select fee from {{ source('lake', 'double') }}")
    for number in range(4):
        if number:
            change_files(project, number)
        before = live_columns(project, addresses)
        result = project.dbt("run", *(["--select", "fees"] if number else []), now=time_of(number))
        assert "Seawall: checked" in result.output, result.output
        details = {row["source_id"]: row["check_detail"] for row in project.rows("pipeline_status")}
        live = [before, live_columns(project, addresses)]
        violations = seawall(project, "violations", "--format", "json").json()
        played.append(Round(result, project.events(), details, live, recorded_columns(project), violations))
        for event in played[-1].events if number == 1 else []:
            if CASES[event["source_id"].split(".")[1]].is_accepted:
                arguments = ("resolve", event["event_id"], "--as", "accepted")
                seawall(project, *arguments, now=time_of(number)).succeeded()
    return played


@pytest.mark.parametrize("name", CASES)
def test_a_drifted_file_pauses_until_it_is_fixed_removed_or_accepted(rounds, name):
    case, expected = CASES[name], []
    for played, event in zip(rounds, (case.open + [None] * 4)[:4], strict=True):
        expected = (
            [f"{event}: paused"] if event else [told.replace("paused", case.ending) for told in expected]
        )
        events = [e for e in played.events if e["source_id"] == f"lake.{name}"]
        assert [describe(e) for e in events if e["change_type"] != "column_add"] == expected


def test_its_reader_waits_and_the_file_is_named(rounds):
    assert [played.result.statuses["fees"] for played in rounds] == ["success", "error", "error", "success"]
    assert rounds[1].details["lake.double"].endswith("double/b.parquet has fee as DOUBLE")
    (event,) = (event for event in rounds[1].events if event["source_id"] == "lake.double")
    assert "b.parquet has fee as DOUBLE. Rewrite them or read them with union_by_name" in event["hint"]
    assert rounds[1].details["lake.lacking"].endswith("lacking/b.parquet lacks fee")


@pytest.mark.parametrize("number", range(4))
def test_the_analyzer_sees_the_same_columns_before_and_after_a_check(rounds, number):
    assert rounds[number].live == [rounds[number].recorded] * 2


def test_only_real_text_violates_a_contract(rounds):
    broken = [(f"lake.{name}", "type_mismatch") for name, c in CASES.items() if c.has_contract and c.open]
    found = [sorted((row["source_id"], row["kind"]) for row in played.violations) for played in rounds]
    assert found == [[], [], [], sorted(broken)]
