import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.contracts.comparison import Contract, compare
from seawall.core.errors import InputError
from seawall.core.tables import Column, TableAddress

ADDRESS = "STRUCT(zip VARCHAR, city VARCHAR)"


def compared(promised, live, **contract_keys):
    fields = tuple(Column(*field) for field in promised.items())
    table = TableAddress("db", "raw", "parcels")
    contract = Contract("depot.parcels", "1.0", table, fields, defined_in="sources.yml", **contract_keys)
    return compare(contract, [Column(*column) for column in live.items()], "duckdb")


def findings(promised, live, **contract_keys):
    return [(v.kind, v.column_name) for v in compared(promised, live, **contract_keys).violations]


@pytest.mark.parametrize(
    ("promised", "live", "expected"),
    [
        ({"loaded_on": "date"}, {"LOADED_ON": "VARCHAR"}, [("type_mismatch", "LOADED_ON")]),
        ({"id": None}, {"id": "BLOB"}, []),
        ({"id": "int"}, {"id": "INTEGER", "ID": "DATE"}, [("unexpected_column", "ID")]),
        ({"id": "int", "ID": "int"}, {"id": "INTEGER"}, [("missing_column", "ID")]),
        (
            {"id": None},
            {"Id": "INTEGER", "ID": "INTEGER"},
            [("missing_column", "id"), ("unexpected_column", "Id"), ("unexpected_column", "ID")],
        ),
        ({"a": "struct(zip int, city text)"}, {"a": ADDRESS}, [("type_mismatch", "a.zip")]),
        ({"a": "struct(zip text)[]"}, {"a": f"{ADDRESS}[]"}, [("unexpected_column", "a.city")]),
        ({"a": "struct(zip text)[]"}, {"a": ADDRESS}, [("type_mismatch", "a")]),
        ({"a": ADDRESS}, {"a": "STRUCT(zip VARCHAR)"}, [("missing_column", "a.city")]),
        ({"a": ADDRESS}, {"a": "VARCHAR"}, [("type_mismatch", "a")]),
        ({"a": ADDRESS}, {"b": ADDRESS}, [("missing_column", "a"), ("unexpected_column", "b")]),
        ({"a": "struct"}, {"a": ADDRESS}, []),
        ({"a": "map(text, int)"}, {"a": "MAP(VARCHAR, DATE)"}, [("type_mismatch", "a.value")]),
        ({"a.zip": "text", "a.city": None}, {"a": ADDRESS}, []),
        ({"a": ADDRESS, "a.zip": "text"}, {"a": "STRUCT(zip INT, city TEXT)"}, [("type_mismatch", "a.zip")]),
        ({"a": "object", "a.zip": "text"}, {"a": "JSON"}, []),
        ({"a.zip": "text"}, {"a.zip": "INTEGER"}, [("type_mismatch", "a.zip")]),
    ],
)
def test_findings(promised, live, expected):
    assert findings(promised, live) == expected


def test_an_undeclared_column_is_an_error_only_in_a_closed_contract():
    live = {"id": "INTEGER", "note": "VARCHAR", "_Loader_At": "DATE"}
    for is_open, severity in ((True, "warning"), (False, "error")):
        result = compared(
            {"id": "int"}, live, allows_additional_fields=is_open, ignore_pattern="^(_loader.*)$"
        )
        assert [(v.column_name, v.severity) for v in result.violations] == [("note", severity)]


def test_an_unknown_type_never_matches_and_names_the_nearest():
    result = compared({"id": "varchr", "path": "ltree"}, {"id": "VARCHAR", "path": "LTREE"})
    assert [(v.kind, v.column_name) for v in result.violations] == [("type_mismatch", "id")]
    assert result.problems == [
        "sources.yml: column 'id' of depot.parcels has the unknown type 'varchr'. Did you mean 'varchar'?"
    ]


def test_a_nullable_column_is_a_question_for_the_data():
    promised = (Column("a", None, False), Column("b", None, False), Column("c", None, True))
    contract = Contract("depot.parcels", "1", TableAddress("db", "raw", "parcels"), promised)
    result = compare(
        contract, [Column("A", "DATE"), Column("b", "DATE", False), Column("c", "DATE")], "duckdb"
    )
    assert (result.violations, [column.name for column in result.maybe_null]) == ([], ["A"])


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit of 64"):
        findings({"a": "struct(a " * 70 + "int" + ")" * 70}, {})


TYPES = st.recursive(
    st.sampled_from(["INTEGER", "VARCHAR", "DECIMAL(9,2)", "DATE[]"]),
    lambda inner: (
        st.builds("STRUCT(x {}, y {})".format, inner, inner) | st.builds("MAP(INT, {})".format, inner)
    ),
    max_leaves=4,
)
TABLES = st.dictionaries(st.text(alphabet="ab '\"é", min_size=1, max_size=3), TYPES, min_size=1, max_size=5)


@settings(derandomize=True, deadline=None, database=None)
@given(TABLES)
def test_a_table_keeps_its_own_contract_until_a_column_goes(table):
    promised = {name.upper(): text.lower() for name, text in table.items()}
    assert findings(promised, table, allows_additional_fields=False) == []
    dropped, _ = table.popitem()
    assert findings(promised, table) == [("missing_column", dropped.upper())]
