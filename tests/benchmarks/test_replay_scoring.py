"""The replay's scorer must be able to fail."""

import pytest

from benchmarks.replay import scoring
from benchmarks.replay.histories import Change, Column, Step

STEP = Step(
    application="shop",
    migration="0002_tidy",
    table="orders",
    before=[
        Column("id", "integer", False),
        Column("buyer", "text", True),
        Column("code", "character varying(16)", True),
        Column("fax", "text", True),
    ],
    after=[
        Column("id", "bigint", False),
        Column("customer", "text", True),
        Column("code", "character varying(64)", True),
        Column("email", "text", True),
    ],
    truth=[
        Change("type_change", "id"),
        Change("column_rename", "customer", "buyer"),
        Change("type_change", "code"),
        Change("column_drop", "fax"),
        Change("column_add", "email"),
    ],
)


def event(change_type, column, old_column=None, old_type=None, new_type=None):
    names = {"source_id": STEP.source_id, "column_name": column, "old_column_name": old_column}
    return {"change_type": change_type, "old_type": old_type, "new_type": new_type, **names}


WIDENED = event("type_change", "id", old_type="INTEGER", new_type="BIGINT")
RENAMED = event("column_rename", "customer", "buyer")
DROPPED = event("column_drop", "fax", old_type="VARCHAR")
ADDED = event("column_add", "email", new_type="VARCHAR")
RIGHT = [WIDENED, RENAMED, DROPPED, ADDED]


def score(events, warehouse="duckdb"):
    return scoring.score_events([STEP], events, warehouse)


def test_the_right_events_pass_and_the_hidden_length_is_counted():
    result = score(RIGHT)
    assert result.failures() == []
    assert result.outcomes["type_change", scoring.HIDDEN_LENGTH] == 1
    assert result.outcomes.total() == len(STEP.truth)


@pytest.mark.parametrize(
    ("events", "failure"),
    [
        ([RENAMED, DROPPED, ADDED], "missed: shop.orders (0002_tidy): type_change id"),
        ([*RIGHT, ADDED], "invented: shop.orders (0002_tidy): column_add email"),
        ([*RIGHT, event("column_reorder", None)], "invented: shop.orders (0002_tidy): column_reorder"),
        ([*RIGHT, ADDED | {"source_id": "shop.other"}], "invented: shop.other: not a replayed table"),
        (
            [WIDENED | {"new_type": "SMALLINT"}, RENAMED, DROPPED, ADDED],
            "misdescribed: shop.orders (0002_tidy): type_change id: INTEGER to SMALLINT",
        ),
        ([WIDENED, RENAMED, event("column_rename", "email", "fax")], "rename precision is below 0.95"),
    ],
)
def test_one_wrong_event_is_one_failure(events, failure):
    assert score(events).failures() == [failure]


def test_a_rename_given_as_a_drop_and_an_add_costs_only_recall():
    halves = [DROPPED | {"column_name": "buyer"}, ADDED | {"column_name": "customer"}]
    assert score([WIDENED, DROPPED, ADDED, *halves]).failures() == ["rename recall is below 0.65"]
    assert len(score([WIDENED, DROPPED, ADDED, halves[0]]).missed) == 1


def test_postgres_has_no_excuse_for_a_text_length():
    assert score(RIGHT, "postgres").missed == ["shop.orders (0002_tidy): type_change code"]
