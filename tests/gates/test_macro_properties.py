"""The gates' Jinja and SQL against plain Python, on seeded random input."""

import operator
import random
import re
from datetime import datetime, timedelta

import duckdb
import pytest

from seawall.contracts.definitions import Definition, Field, Gate
from seawall.gates.runner import GateRunner

NOW = datetime.fromisoformat("2031-04-09 09:00:00")
WORDS = ["a", "A", "it's", "", "ab-1", "{{ x }}", "é\\", None]


@pytest.fixture(scope="module")
def connection():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection


@pytest.fixture(scope="module")
def runner(connection):
    return GateRunner(connection)


def fill(connection, rows):
    connection.execute("create or replace table t (n integer, word varchar, loaded_at timestamp)")
    connection.executemany("insert into t values (?, ?, ?)", rows)


def results(runner, gates, fields=(), **keys):
    contract = Definition(
        source="t",
        contract_version="1",
        load_time_column="loaded_at",
        fields=fields,
        quality_gates=gates,
        **keys,
    )
    return {result.gate_name: result for result in runner.run("t", runner.promises(contract), NOW)}


@pytest.mark.parametrize("seed", range(6))
def test_rows_that_break_a_gate_are_counted_as_python_counts_them(connection, runner, seed):
    rng = random.Random(seed)
    rows = [
        (rng.choice([None, *range(-4, 5)]), rng.choice(WORDS), NOW - timedelta(hours=rng.randrange(72)))
        for _ in range(40)
    ]
    fill(connection, rows)
    low, high, hours = rng.randint(-3, 0), rng.randint(0, 3), rng.choice([24, 48, 96])
    accepted, window = tuple(rng.sample(WORDS, 4)), f"{hours} hours"
    gates = (
        Gate(name="null", check="not_null", columns=("n",), window=window),
        Gate(name="range", check="range", columns=("n",), min=low, max=high, window=window),
        Gate(name="values", check="accepted_values", columns=("word",), values=accepted, window=window),
        Gate(name="length", check="length", columns=("word",), min=1, max=3, window=window),
        Gate(name="pattern", check="pattern", columns=("word",), pattern="^[a-z]", window=window),
        Gate(name="key", check="unique", columns=("n", "word"), window=window),
    )
    recent = [(n, word) for n, word, at in rows if at >= NOW - timedelta(hours=hours)]
    numbers, words = (
        [value for value in column if value is not None] for column in zip(*recent, strict=True)
    )
    keys = [row for row in recent if None not in row]
    expected = {
        "null": len(recent) - len(numbers),
        "range": sum(not low <= n <= high for n in numbers),
        "values": sum(word not in accepted for word in words),
        "length": sum(not 1 <= len(word) <= 3 for word in words),
        "pattern": sum(not re.search("^[a-z]", word) for word in words),
        "key": len(keys) - len(set(keys)),
    }
    found = results(runner, gates)
    for name, count in expected.items():
        assert f" in {count} of {len(recent)} rows" in found[name].detail, name
        assert found[name].outcome == ("fail" if count else "pass"), name


def test_odcs_operators_mean_what_python_s_do(connection, runner):
    fill(connection, [(n, None, NOW) for n in range(5)])
    rng, gates, expected = random.Random(0), [], {}
    single = {
        "mustBe": operator.eq,
        "mustNotBe": operator.ne,
        "mustBeGreaterThan": operator.gt,
        "mustBeGreaterOrEqualTo": operator.ge,
        "mustBeLessThan": operator.lt,
        "mustBeLessOrEqualTo": operator.le,
    }
    cases = [(name, bound, holds(5, bound)) for name, holds in single.items() for bound in (0, 4, 5, 5.5, 6)]
    for _ in range(15):
        low, high = sorted(rng.sample(range(2, 9), 2))
        cases += [("mustBeBetween", [low, high], low < 5 < high)]
        cases += [("mustNotBeBetween", [low, high], not low < 5 < high)]
    for number, (name, bound, holds) in enumerate(cases):
        gates.append(Gate(name=f"{name}_{number}", check="odcs", odcs={"metric": "rowCount", name: bound}))
        expected[gates[-1].name] = "pass" if holds else "fail"
    assert {name: found.outcome for name, found in results(runner, tuple(gates)).items()} == expected


def test_a_duration_is_read_in_any_spelling_and_other_text_is_none(runner):
    rng = random.Random(0)
    units = {"s": 1 / 60, "seconds": 1 / 60, "": 1, "min": 1, "h": 60, "hour": 60, "days": 1440, "w": 10080}
    for _ in range(300):
        number, unit = rng.choice([rng.randrange(1000), rng.randrange(1000) / 8]), rng.choice(list(units))
        start, gap = rng.choice(["", "<= ", "within ", " "]), rng.choice(["", " ", "_"]) if unit else ""
        text = f"{start}{number}{gap}{unit}"
        minutes = runner.macros.as_minutes(rng.choice([text, text.upper()]))
        assert minutes == pytest.approx(number * units[unit]), text
        assert runner.macros.as_minutes(rng.choice([f"{text} or so", f"-{text}", f"{text}!"])) is None, text


@pytest.mark.parametrize(("text", "minutes"), [("PT1M", 1), ("P2D", 2880), ("PT6H", 360)])
def test_an_iso_duration(runner, text, minutes):
    assert runner.macros.as_minutes(text) == minutes


@pytest.mark.parametrize(("age", "outcome"), [(30, "pass"), (40, "fail")])
def test_a_table_can_be_fresh_with_no_row_in_its_window(connection, runner, age, outcome):
    fill(connection, [(1, "a", NOW - timedelta(hours=age))])
    gates = (Gate(name="fresh", check="freshness", threshold="36 hours"),)
    assert results(runner, gates, gate_window="1 day")["fresh"].outcome == outcome


def test_a_gate_s_window_narrows_that_gate_alone(connection, runner):
    fill(connection, [*[(1, "a", NOW - timedelta(days=3))] * 9, (None, "a", NOW)])
    gates = tuple(
        Gate(name=name, check="null_rate", columns=("n",), threshold=0.2, window=window)
        for name, window in {"day": "1 day", "all": None, "typo": "1 dya"}.items()
    )
    found = results(runner, gates, (Field(name="n", unique=True),))
    outcomes = {name: result.outcome for name, result in found.items()}
    assert outcomes == {"day": "fail", "all": "pass", "typo": "error", "n_unique": "fail"}


def test_a_key_s_columns_are_required_however_the_fields_list_them(connection, runner):
    fill(connection, [(None, None, NOW)])
    found = results(runner, (), (Field(name="n"),), primary_key=("N", "word"))
    assert [found[name].outcome for name in ("n_not_null", "word_not_null")] == ["fail", "fail"]


@pytest.mark.parametrize(("count", "outcome"), [(4, "fail"), (7, "warn"), (10, "pass"), (13, "warn")])
def test_volume_warns_on_either_side(connection, runner, count, outcome):
    days = [1] * count + [8, 15] * 10
    fill(connection, [(1, "a", NOW - timedelta(days=day)) for day in days])
    gate = Gate(name="volume", check="row_count_within_baseline", warn_threshold="0.8_to_1.2")
    assert results(runner, (gate,))["volume"].outcome == outcome


@pytest.mark.parametrize(("outer", "inner"), [("personal", None), (None, "personal")])
def test_a_struct_and_its_fields_share_their_sensitivity(connection, runner, outer, inner):
    connection.execute("create or replace table t as select {'zip': 'private'} as address")
    fields = (Field(name="address", sensitivity=outer, fields=(Field(name="zip", sensitivity=inner),)),)
    gates = tuple(
        Gate(name=c, check="pattern", columns=(c,), pattern="9") for c in ("address", "address.zip")
    )
    found = results(runner, gates, fields)
    assert [result.outcome for result in found.values()] == ["fail", "fail"]
    assert "private" not in str(found)


def test_the_mean_of_a_sensitive_column_is_not_shown():
    with duckdb.connect(config={"threads": 1}) as connection:
        runner = GateRunner(connection)
        gate = Gate(name="shift", check="distribution_z_shift", columns=("n",))
        contract = Definition(source="t", contract_version="1", sensitivity="personal", quality_gates=(gate,))
        for day, salary in enumerate([4711] * 7 + [9876]):
            fill(connection, [(salary, None, NOW)])
            (found,) = runner.run("t", runner.promises(contract), NOW + timedelta(days=day), record=True)
    assert found.outcome == "fail"
    assert not re.search("4711|9876", found.detail)


@pytest.mark.parametrize(("mode", "outcome"), [("block", "fail"), ("observe", "pass")])
def test_only_an_observed_gate_gets_used_to_a_lasting_fault(mode, outcome):
    with duckdb.connect(config={"threads": 1}) as connection:
        runner = GateRunner(connection)
        gate = Gate(name="known", check="accepted_values", columns=("word",), mode=mode)
        promises = runner.promises(Definition(source="t", contract_version="1", quality_gates=(gate,)))
        for day, word in [(0, "usual"), (1, "new"), (40, "new"), (41, "new")]:
            fill(connection, [(1, word, NOW)])
            (found,) = runner.run("t", promises, NOW + timedelta(days=day), record=True)
    assert found.outcome == outcome


@pytest.mark.parametrize(
    ("query", "is_count"),
    [
        ("SELECT COUNT(*) FROM ${object} WHERE a IN (select max(a) from t)", True),
        ("-- (why)\nwith a as (select 1) select count(distinct (b)) as n from a", True),
        ("select count(*) filter (where a = ')') from t", True),
        ("select count(*) * 0 + max(salary) from t", False),
        ("select count(*) from t having false union all select max(salary) from t", False),
        ("select count(*) from t having false union all (select max(salary) from t)", False),
        ("select max(salary) /* select count(*) from */ from t", False),
        ("select count from t", False),
    ],
)
def test_only_a_bare_count_is_a_count(runner, query, is_count):
    assert runner.macros.is_count_query(query) is is_count


def test_a_column_is_open_only_under_an_open_mark_and_beside_no_other(runner):
    rng, paths = random.Random(0), ["a", "a.b", "a.b.c", "a.bc", "ab"]
    for _ in range(200):
        said = [(rng.choice(paths), rng.choice(["public", "INTERNAL", "pii", "low", None])) for _ in range(3)]
        fields = [{"name": path.upper(), "details": {"sensitivity": mark}} for path, mark in said[:2]]
        in_dbt = [{"name": f'"{said[2][0]}"', "meta": {"seawall": {"sensitivity": said[2][1]}}}]
        marks = runner.macros.privacy_marks(fields, {"meta": {}, "columns": dict(enumerate(in_dbt))})
        for path in paths:
            above = {mark for other, mark in said if f"{path}.".startswith(f"{other}.")}
            below = {mark for other, mark in said if other.startswith(f"{path}.")}
            expected = bool(above & {"public", "INTERNAL"}) and not (above | below) & {"pii", "low"}
            assert runner.macros.is_open_column([path], marks) == expected, (path, said)
