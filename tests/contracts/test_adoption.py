import pytest

from seawall.contracts.adoption import (
    LiveSchema,
    adopted,
    checked_renames,
    found_renames,
    renamed,
    with_columns,
)
from seawall.contracts.definitions import Definition, Field
from seawall.contracts.formats.compact import to_compact
from seawall.contracts.loading import Loaded
from seawall.core.errors import InputError
from seawall.core.tables import Column


def contract(fields):
    loaded = Loaded()
    loaded.add_text(f"{{source: a.b, contract_version: 1, fields: [{fields}]}}", "a.yml")
    return loaded.definitions[0]


def live(dialect="duckdb", **types):
    return LiveSchema([Column(name, text) for name, text in types.items()], dialect)


@pytest.mark.parametrize(
    ("before", "table", "after"),
    [
        ("{name: a, type: string}", live(a="VARCHAR(9)"), "{name: a, type: string}"),
        ("a, c", live(a="DATE", b="BIGINT", c="DATE"), "a, {name: b, type: bigint}, c"),
        ("a", live("snowflake", A="DATE", B="DATE"), "a, {name: b, type: date}"),
        ("{name: a, type: int, min: 0}", live(a="BIGINT"), "{name: a, type: bigint, min: 0}"),
        ("{name: a, type: int, min: 0, note: x}", live(a="VARCHAR"), "{name: a, type: varchar, note: x}"),
        (
            "{name: s, type: object, fields: [x, y]}",
            live(s="STRUCT(x DATE, z DATE)"),
            "{name: s, type: object, fields: [x, {name: z, type: date}]}",
        ),
        ("{name: s, type: 'struct(x date)'}", live(s="STRUCT(z DATE)"), "{name: s, type: 'STRUCT(z DATE)'}"),
        ("{name: s, type: object, fields: [x]}", live(s="DATE"), "{name: s, type: date}"),
        ("{name: s, type: json, fields: [x]}", live(s="JSON"), "{name: s, type: json, fields: [x]}"),
        ("s.x, s.y", live(s="STRUCT(x DATE, z DATE)"), "s.x, {name: s.z, type: date}"),
    ],
)
def test_what_is_still_true_is_kept(before, table, after):
    assert to_compact(adopted(contract(before), table, lambda _: True)) == to_compact(contract(after))


def test_a_chain_of_renames_is_followed():
    history = [("a", "b"), ("b", "c"), ("kept", "other")]
    assert found_renames(contract("a, kept"), live(c="DATE", kept="DATE", other="DATE"), history) == {
        "a": "c"
    }


def test_two_columns_can_trade_names():
    old = contract("{name: a, note: first}, b")
    new = renamed(old, checked_renames(old, live(a="DATE", b="DATE"), {"A": "b", "b": "a"}))
    assert [(f.name, f.renamed_from, f.description) for f in new.fields] == [
        ("b", "a", "first"),
        ("a", "b", None),
    ]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"totl": "amount"}, "Did you mean 'total'"),
        ({"total": "amont"}, "Did you mean 'amount'"),
        ({"id": "amount"}, "still has 'id'"),
        ({"total": "id"}, "'id' twice"),
    ],
)
def test_an_impossible_rename_is_refused(asked, message):
    with pytest.raises(InputError, match=message):
        checked_renames(contract("id, total"), live(id="DATE", amount="DATE"), asked)


def test_recorded_columns_are_nested_by_their_paths_and_keep_their_constraints():
    inner = (Field(name="zip", pattern="[0-9]+"), Field(name="gone"))
    contract = Definition(fields=(Field(name="home", fields=inner),))
    paths = ["id", "home", "home.zip", "home.geo", "home.geo.lat", "a.b"]
    restored = with_columns(contract, [Field(name=path, type="text") for path in paths])
    assert [path for path, _ in restored.field_paths()] == paths
    assert [field.name for field in restored.fields] == ["id", "home", "a.b"]
    assert restored.fields[1].fields[0] == Field(name="zip", type="text", pattern="[0-9]+")
