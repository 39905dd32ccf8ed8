"""The rules for new rows, on many seeded histories. The macros run in plain Jinja."""

import json
import random
from datetime import timedelta

import duckdb
import pytest

from tests.support.load_watcher import LoadWatcher
from tests.support.stories import START


class Table:
    def __init__(self, columns):
        self.connection, self.loads = duckdb.connect(config={"threads": 1}), 0
        self.connection.execute(f"create table t (_fivetran_synced timestamp, {columns})")
        self.watcher = LoadWatcher(self.connection, "t")

    def load(self, rows, is_one_batch=True):
        """Returns the changes that the next scan finds."""
        self.loads += 1
        hour = START + timedelta(hours=self.loads)
        stamped = [
            row | {"_fivetran_synced": f"{hour}.{0 if is_one_batch else at:06}"}
            for at, row in enumerate(rows)
        ]
        columns = {name: kind for name, kind, *_ in self.connection.execute("describe t").fetchall()}
        self.connection.execute(
            "insert into t select unnest(from_json(?, ?), max_depth := 2)",
            [json.dumps(stamped), json.dumps([columns])],
        )
        return [(c["change_kind"], c.get("old_column_name"), c["column_name"]) for c in self.watcher.scan()]


@pytest.mark.parametrize("seed", range(8))
def test_chance_raises_nothing_and_a_drop_is_found_at_once(seed):
    chance, shares = random.Random(seed), {"a": 1, "b": 0.95, "c": 0.7, "d": 0.4, "e": 0.1, "f": 0.01}
    table = Table(", ".join(f"{name} integer" for name in shares))

    def load(count, lost=""):
        rows = [
            {n: 1 for n, share in shares.items() if chance.random() < share and n != lost}
            for _ in range(count)
        ]
        return table.load(rows, is_one_batch=seed % 2)

    assert [load(chance.choice([1, 3, 20, 60, 400])) for _ in range(12)] + [load(200)] == [[]] * 13
    lost = chance.choice("abc")
    assert load(100, lost) == [("column_drop", None, lost)]
    assert load(100, lost) == []


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        (
            ["start_at", "end_at"],
            {("likely_rename", "begun_at", "start_at"), ("likely_rename", "ended_at", "end_at")},
        ),
        (["x", "y", "z"], {("column_drop", None, "begun_at"), ("column_drop", None, "ended_at")}),
    ],
)
def test_a_rename_is_named_only_where_there_is_one_reading(added, expected):
    table = Table("begun_at date, ended_at date")
    table.load([{"begun_at": "2026-01-01", "ended_at": "2026-01-02"}] * 60)
    for name in added:
        table.connection.execute(f"alter table t add column {name} date")
    assert set(table.load([dict.fromkeys(added, "2026-01-03")] * 60)) == expected


def test_paths_inside_lists_are_followed_and_keys_that_are_values_are_not():
    table = Table("doc json")

    def documents(key, count):
        return [
            {
                "doc": {
                    "lines": [{key: 1}, {key: 2}],
                    "by_user": {f"{key}@example.com": 1, f"user_{n}_{key}": 1},
                }
            }
            for n in range(count)
        ]

    assert table.load(documents("sku", 60)) == []
    assert [table.load(documents("code", 8)) for _ in range(3)] == [
        [],
        [],
        [("likely_rename", "doc.lines.sku", "doc.lines.code")],
    ]


def test_a_rare_object_is_left_out_with_its_members_and_a_document_that_is_none_has_lost_its_paths():
    table = Table("doc json")
    table.load([{"doc": {"id": 1}}] * 100)
    assert table.load([{"doc": {"id": 1}}] * 380 + [{"doc": {"id": 1, "refund": {"why": "x"}}}] * 20) == []
    assert table.load([{"doc": []}] * 100) == [("column_drop", None, "doc.id")]
