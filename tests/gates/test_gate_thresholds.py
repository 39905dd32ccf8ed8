"""Suggested thresholds, and the trend chart."""

import io
import random
from contextlib import redirect_stdout

import pytest

from seawall.contracts.definitions import Gate
from seawall.gates.limits import Seen, gate_limits, suggest
from seawall.gates.review_command import chart

LARGEST = {
    **{"null_rate": 1, "not_null": 1e7, "freshness": 1e5, "row_count": 1e9},
    **{"row_count_within_baseline": 30, "distribution_z_shift": 500},
}


@pytest.mark.parametrize("check", LARGEST)
def test_a_suggestion_reads_back_as_a_threshold_that_allows_what_it_was_fitted_to(check):
    chance, present = random.Random(check), gate_limits(Gate(check=check))
    for _ in range(300):
        lowest, usual_low, usual_high, highest = sorted(
            LARGEST[check] * chance.random() ** 5 for _ in range(4)
        )
        if present.unit == "rows":
            lowest, usual_low, usual_high, highest = map(int, (lowest, usual_low, usual_high, highest))
        suggested, widest = suggest(check, present, Seen(lowest, highest, usual_low, usual_high))
        if suggested is None:
            assert (present.unit == "share" and highest > 0.98) or (check == "row_count" and not lowest)
            continue
        usual, whole = (gate_limits(Gate(check=check, threshold=t)) for t in (suggested, widest or suggested))
        assert usual.unit == present.unit and usual.is_readable
        assert all(
            (usual.allows(usual_low), usual.allows(usual_high), whole.allows(lowest), whole.allows(highest))
        )


def test_a_one_off_incident_is_left_out_and_named():
    present = gate_limits(Gate(check="null_rate", threshold=0.01))
    assert suggest("null_rate", present, Seen(0.01, 0.6, 0.01, 0.02)) == ("3%", "80%")
    assert suggest("null_rate", present, Seen(0.01, 0.024, 0.01, 0.02)) == ("3.6%", None)


@pytest.mark.parametrize(("check", "worst"), [("null_rate", 1), ("not_null", 80), ("row_count", 0)])
def test_no_threshold_is_suggested_that_could_never_fail(check, worst):
    seen = Seen(worst, worst, worst, worst)
    assert suggest(check, gate_limits(Gate(check=check, threshold=0)), seen, row_count=100) == (None, None)


@pytest.mark.parametrize(("encoding", "expected"), [("utf-8", "▁▂ █"), ("cp1252", "_. #")])
def test_the_chart_uses_what_the_terminal_can_show(encoding, expected):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)):
        assert chart([0, 0.01, None, 7]) == expected
        assert len(chart(range(28))) == 14
