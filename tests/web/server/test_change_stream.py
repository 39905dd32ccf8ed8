"""The cursor, against writers whose entries land anywhere in the stream."""

import re
from datetime import datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.web.server.changes import CURSOR_PATTERN, Slot, cursor_at, resume_at

START = datetime.fromisoformat("2031-04-07")


def slot(minute, number):
    return Slot(START + timedelta(minutes=minute), 0, f"{number:016x}")


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.lists(st.integers(0, 30), max_size=8), st.integers(1, 9)), max_size=15))
def test_a_reader_misses_nothing(rounds):
    slots, delivered, cursor = [], set(), None
    for minutes, limit in [*rounds, ([], 1000)]:
        slots = sorted(slots + [slot(minute, len(slots) + index) for index, minute in enumerate(minutes)])
        start = resume_at(slots, cursor)
        page = slots[start : start + limit]
        delivered.update(page)
        cursor = cursor_at(slots, start + len(page))
        assert re.fullmatch(CURSOR_PATTERN, cursor)
    assert delivered == set(slots)


def test_only_a_late_entry_repeats_others_and_only_those_near_it():
    slots = [slot(2 * number, number) for number in range(30_000)]
    cursor = cursor_at(slots, len(slots))
    assert len(cursor) < 130
    assert resume_at([*slots, slot(60_000, 0)], cursor) == 30_000
    assert resume_at(sorted([*slots, slot(59_981, 0)]), cursor) == 30_000 - 16
    assert resume_at(slots[:5], cursor) == 0
