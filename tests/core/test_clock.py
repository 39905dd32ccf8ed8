from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.core.clock import current_time
from seawall.core.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        "2031-04-09T02:00:00Z",
        "2031-04-09t02:00:00.0z",
        "2031-04-09 02:00",
        " 2031-04-08T20:00:00-06:00 ",
        "2031-04-09T07:30:00+0530",
        "2031-04-09T04:00+02",
    ],
)
def test_spellings_of_one_instant(text):
    assert current_time(text).isoformat() == "2031-04-09T02:00:00"


@pytest.mark.parametrize("unset", [None, ""])
def test_without_an_override_it_is_utc(unset):
    assert abs(current_time(unset).replace(tzinfo=timezone.utc) - datetime.now(timezone.utc)) < timedelta(
        hours=1
    )


@pytest.mark.parametrize("text", ["yesterday", "04/09/2031", "2031-13-01", "0001-01-01"])
def test_other_text_is_refused_with_an_example(text):
    with pytest.raises(InputError, match=f"SEAWALL_NOW is '{text}'.*2031-04-09T14:30:00Z"):
        current_time(text)


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 4 * 10**15), st.integers(-14 * 60, 14 * 60))
def test_any_offset_gives_the_same_utc_time(microseconds, offset):
    instant = datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(microseconds=microseconds)
    local = instant.astimezone(timezone(timedelta(minutes=offset)))
    assert current_time(local.isoformat()) == instant.replace(tzinfo=None)
