"""What inference makes of small days, bursts of nulls and many shift gates."""

from datetime import date, timedelta

from seawall.onboarding.infer.profile import ColumnProfile, Day, History, TableProfile
from seawall.onboarding.infer.suggested_gates import suggest_gates


def gates(rows, nulls, columns=("n",), **history):
    days = tuple(
        Day(
            date(2031, 1, 1) + timedelta(number),
            rows,
            dict.fromkeys(columns, count),
            dict.fromkeys(columns, 10 + number % 2),
        )
        for number, count in enumerate(nulls)
    )
    column = ColumnProfile(rows * len(days), rows * len(days) - sum(nulls))
    loads = History("at", history.pop("is_arrival_time", True), days, days, **history)
    profile = TableProfile(column.rows, dict.fromkeys(columns, column), loads)
    return {gate.name: gate for gate in suggest_gates(profile, dict.fromkeys(columns, "decimal"), None)}


def test_one_null_on_a_small_day_only_warns():
    gate = gates(50, [0] * 30)["n_null_rate"]
    assert gate.warn_threshold < 1 / 50 < gate.threshold < 0.1
    assert gates(5000, [0] * 30)["n_null_rate"].threshold == 0.01


def test_only_nulls_that_come_in_bursts_get_room_for_a_worse_burst():
    steady, bursty = (gates(1000, nulls)["n_null_rate"] for nulls in ([20] * 30, [20] * 29 + [100]))
    assert (steady.warn_threshold, steady.threshold) == (None, 0.04)
    assert (bursty.warn_threshold, bursty.threshold) == (0.15, 0.55)


def test_a_null_gate_judges_the_latest_load():
    found = gates(100, [0] * 30, ("n", "at"))
    assert (found["n_null_rate"].window, found["at_null_rate"].window) == ("24 hours", None)
    assert gates(100, [0] * 30, longest_gap_minutes=7 * 1440)["n_null_rate"].window == "7 days"
    assert gates(100, [0] * 30, is_arrival_time=False, age_minutes=600)["n_null_rate"].window == "34 hours"


def test_shift_gates_share_one_allowance_of_false_alarms():
    for names, limit in [(["response_time"], 7), (["response_time", *"abcdefgh"], 20)]:
        gate = gates(100, [0] * 30, names)["response_time_distribution_z_shift"]
        assert (gate.warn_threshold, gate.block_threshold) == (4, limit)
