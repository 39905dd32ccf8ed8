"""What the analyzer passes on of other people's text: a warehouse's error, and a logged query."""

import pytest

from seawall.consumers.inventory import shape_of
from seawall.consumers.reads import tables_read
from seawall.dbt_project.profiles import load_target
from seawall.warehouse.base import QueryFailed, connect
from tests.conftest import warehouse_fixture

warehouse = warehouse_fixture("duckdb", "postgres")


def test_an_error_on_a_row_does_not_quote_it(warehouse, new_project):
    project = new_project(warehouse, install=False)
    warehouse.execute("create table raw.t as select 'Okafor' as name")
    reads = [f"cast(name as {kind})" for kind in ("integer", "date", "json", "uuid")]
    if warehouse.name == "duckdb":
        file = project.write("people.csv", "n\n1\nOkafor\n")
        reads += [
            "error(name)",
            "strptime(name, '%Y')",
            f"(select sum(n) from read_csv('{file}', types=['int']))",
        ]
    else:
        body = "begin raise exception '%', $1; end"
        warehouse.execute(f"create function raw.f(text) returns int language plpgsql as $$ {body} $$")
        reads += ["raw.f(name)", "to_date(name, 'Mon')"]
    with connect(load_target(project.path, project.path, "consumer", "prod")) as opened:
        for read in reads:
            with pytest.raises(QueryFailed, match="may quote a row") as failure:
                opened.query(f"select {read} from raw.t")
            assert "Okafor" not in str(failure.value)
        with pytest.raises(QueryFailed, match="surname"):
            opened.query("select surname from raw.t")


def test_a_value_in_double_quotes_is_not_taken_for_a_column():
    query = """select "id" from t where "a" = "ann@example.com" or b in ("Okafor") or c like 'Ann%'"""
    (read,) = tables_read(shape_of(query, "postgres"), "postgres")
    assert read.columns == {"id", "a", "b", "c"}
