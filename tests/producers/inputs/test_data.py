import gzip
from pathlib import Path

import duckdb
import pytest

from seawall.core.errors import InputError
from seawall.core.types import parse_type
from seawall.producers.data.tables import read_data
from seawall.producers.data.text_files import read_csv

CSV = "id,zip,total,day,paid,note\n1,01234,9.5,2031-04-09,true,hi\n2,99999,,2031-04-30,false,\n"


def columns(path):
    (table,) = read_data(Path(path)).tables
    return [(c.name, c.data_type, c.is_nullable) for c in table.columns]


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.replace("\n", "\r\n").encode("utf-16"),
        CSV.replace(",", ";").replace("9.5", "9,5").replace("2031-04-30", "30.04.2031"),
        "sep=|\n" + CSV.replace(",", "|"),
        "Orders of April,,,,,\n\n" + CSV.replace(",,", ",NULL,").replace("true", "TRUE") + ",,,,,\n",
    ],
)
def test_csv_as_people_save_it(write, content):
    write({"orders.csv": content})
    assert columns("orders.csv") == [
        ("id", "bigint", None),
        ("zip", "varchar", None),
        ("total", "double", True),
        ("day", "date", None),
        ("paid", "boolean", None),
        ("note", "varchar", None),
    ]


def test_quoted_spaces_are_text_and_bare_ones_are_null(write):
    write({"notes.csv": 'id,quoted,bare," "\n1,"  ",  ,\n2,x,x,\n'})
    assert read_csv(Path("notes.csv"))[1][0] == {"id": "1", "quoted": "  ", "bare": None}


@pytest.mark.parametrize(
    ("name", "content", "fitting"),
    [
        ("a.csv", "x\n12", "smallint decimal(10,2) double text"),
        ("a.csv", "x\n1\n0", "smallint decimal(10,2) double text boolean"),
        ("a.csv", "x\n1.5", "decimal(10,2) double text"),
        ("a.csv", "x\n1\ntwelve", "text"),
        ("a.csv", "x\n2031-04-09 10:00", "text timestamptz"),
        ("a.csv", "x\n", "smallint decimal(10,2) double text boolean timestamptz"),
        ("a.json", '{"x": 12}', "smallint decimal(10,2) double"),
        ("a.json", '{"x": "12"}', "decimal(10,2) text"),
        ("a.json", '[{"x": 12}, {"x": "a"}]', ""),
    ],
)
def test_a_guess_fits_every_type_that_the_values_could_have(write, name, content, fitting):
    write({name: content})
    (column,) = read_data(Path(name)).tables[0].columns
    types = ["smallint", "decimal(10,2)", "double", "text", "boolean", "timestamptz"]
    assert [text for text in types if column.fits(parse_type(text, "duckdb"))] == fitting.split()


def test_json_lines_with_nested_fields(write):
    rows = '{"id": 1, "items": [{"sku": "a"}, {"sku": "b", "n": 2}]}\n{"id": 2, "items": [], "gap": null}'
    write({"orders.jsonl.gz": gzip.compress(rows.encode())})
    assert columns("orders.jsonl.gz") == [
        ("id", "bigint", None),
        ("items", 'struct("sku" varchar, "n" bigint)[]', None),
        ("items.sku", "varchar", None),
        ("items.n", "bigint", True),
        ("gap", None, True),
    ]


def test_partitioned_parquet_has_exact_types(write):
    rows = "select 1::smallint as id, null::int as gap, {'zip': 'a'} as address, date '2031-04-09' as day"
    duckdb.execute(f"copy ({rows}) to 'o[1]' (format parquet, partition_by day)")
    assert columns("o[1]") == [
        ("id", "SMALLINT", None),
        ("gap", "INTEGER", True),
        ("address", "STRUCT(zip VARCHAR)", None),
        ("address.zip", "VARCHAR", None),
        ("day", "date", None),
    ]


def test_which_folders_are_one_table(write):
    names = ["colors", "sizes", "orders/part-0", "events/jan", "events/feb", "more/users"]
    write({f"fixtures/{name}.csv": "id,name\n" for name in names} | {"fixtures/more/teams.csv": "a,b\n"})
    found = [table.name for table in read_data(Path("fixtures")).tables]
    assert found == ["colors", "sizes", "events", "teams", "users", "orders"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "a.csv: is empty"),
        ("a.csv", "a,b\n1,2\n1,2,3", "a.csv:3: has 3 values"),
        ("a.csv", 'a,b\n1,"2\n3,4', "a.csv:2: a quoted value"),
        ("a.csv", "a,A\n1,2", "a.csv:1: the header has 'a' twice"),
        ("a.csv", "1,2.5\n2,3.5", "a.csv:1: the first row holds values"),
        ("a.json", '{"a": 1}\n{"a": }', "a.json:2:7: not valid JSON"),
        ("a.json", "[]", "a.json: holds no rows"),
        ("a.json", '{"a":' * 70 + "1" + "}" * 70, "a.json: nested deeper"),
        ("a.parquet", "version 1 of a pointer file", "a.parquet: not readable as Parquet"),
        ("a.xlsx", "", "a.xlsx: is not a Parquet, CSV or JSON file"),
    ],
)
def test_a_broken_fixture_is_refused_with_its_place(write, name, content, message):
    write({name: content})
    with pytest.raises(InputError) as refused:
        read_data(Path(name))
    assert str(refused.value).startswith(message)
