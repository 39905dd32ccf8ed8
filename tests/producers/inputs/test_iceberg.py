"""Against SeaweedFS's REST catalog. It asks for no login, so a stand-in shows what becomes of a token."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from seawall.core.errors import SeawallError
from seawall.producers.data.iceberg import read_iceberg
from tests.support.iceberg_server import iceberg_server


@pytest.fixture
def server():
    return iceberg_server()


def test_infer_and_check_follow_a_table_through_its_changes(server, run):
    from pyiceberg import types
    from pyiceberg.catalog.rest import RestCatalog
    from pyiceberg.schema import Schema

    field = types.NestedField
    catalog = RestCatalog("test", uri=server.uri)
    catalog.create_namespace("shop")
    item = types.StructType(field(6, "sku", types.StringType(), required=True))
    schema = Schema(
        field(1, "id", types.LongType(), required=True),
        field(2, "total", types.DecimalType(10, 2)),
        field(3, "items", types.ListType(5, item)),
        field(4, "tags", types.MapType(7, types.StringType(), 8, types.FloatType())),
        identifier_field_ids=[1],
    )
    table = catalog.create_table("shop.orders", schema)
    url = f"iceberg+{server.uri}/shop.orders"
    (orders,) = read_iceberg(f"iceberg+{server.uri}/shop.*").tables
    assert (orders.namespace, orders.name, orders.primary_key) == ("shop", "orders", ("id",))
    assert [(c.name, c.data_type, c.is_nullable) for c in orders.columns] == [
        ("id", "bigint", False),
        ("total", "decimal(10, 2)", True),
        ("items", 'struct("sku" varchar)[]', True),
        ("items.sku", "varchar", False),
        ("tags", "map(varchar, real)", True),
        ("tags.key", "varchar", False),
        ("tags.value", "real", False),
    ]
    assert run("contract", "infer", "--data", url).exit_code == 0
    assert run("check", "--data", url).exit_code == 0

    table.update_schema().rename_column("total", "amount").delete_column("tags").commit()
    result = run("check", "--data", url)
    assert result.exit_code == 1
    assert "total is renamed to amount" in result.stdout
    assert "tags is dropped" in result.stdout
    assert "no such table" in run("check", "--data", f"{url}2").stderr


def test_the_token_is_sent_and_never_shown(monkeypatch):
    received = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(self.headers["Authorization"])
            self.send_error(400, "bad token s3cret")

    monkeypatch.setenv("SEAWALL_ICEBERG_TOKEN", "s3cret")
    with HTTPServer(("127.0.0.1", 0), Refusing) as stand_in, pytest.raises(SeawallError) as refused:
        threading.Thread(target=stand_in.handle_request, daemon=True).start()
        read_iceberg(f"iceberg+http://127.0.0.1:{stand_in.server_port}/shop.orders")
    assert received == ["Bearer s3cret"]
    assert "s3cret" not in str(refused.value)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("/shop.orders", r"needs the `iceberg` extra\. .*\n.*pip install .*\[iceberg\]"),
        ("/orders", "names no Iceberg table"),
        ("/shop.orders?token=s3cret", "Put a token in SEAWALL_ICEBERG_TOKEN"),
    ],
)
def test_what_stops_before_any_request(monkeypatch, rest, message):
    monkeypatch.setitem(sys.modules, "pyiceberg", None)
    with pytest.raises(SeawallError, match=message):
        read_iceberg(f"iceberg+http://127.0.0.1:0{rest}")
