import json

import pytest

from seawall.core.errors import CouldNotCheck, InputError
from seawall.core.types import parse_type
from seawall.producers.messages import tables as formats
from seawall.producers.messages.tables import read_messages


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(kind, files, path=".", encoding="utf-8", newline="\n"):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content, indent="\t")
            (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
        return {table.name: table for table in read_messages([tmp_path / path], kind).tables}

    return read


def described(table):
    assert all(parse_type(one.data_type, "duckdb").is_known for one in table.columns if one.data_type)
    return [f"{one.name}{'?' * one.is_nullable} {one.data_type}" for one in table.columns]


ORDER = """{"type": "record", "name": "Order", "namespace": "shop", "aliases": ["old.Purchase"], "fields": [
  {"name": "id", "type": {"type": "string", "logicalType": "uuid"}, "aliases": ["key"]},
  {"name": "at", "type": {"type": "long", "logicalType": "local-timestamp-micros"}},
  {"name": "total", "type": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 9}]},
  {"name": "stops", "type": {"type": "array", "items": "geo.Address"}},
  {"name": "tags", "type": {"type": "map", "values": {"type": "enum", "name": "Tag", "symbols": ["A"]}}},
  {"name": "code", "type": ["int", "string", "Tag"]},
  {"name": "parent", "type": ["null", "Order"]}]}"""
ADDRESS = {"type": "record", "name": "geo.Address", "fields": [{"name": "zip", "type": "string"}]}


@pytest.mark.parametrize("saved", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}, {"encoding": "utf-16"}])
def test_avro(read, saved):
    order = read("avro", {"order.avsc": ORDER, "z/address.AVSC": ADDRESS}, **saved)["Order"]
    assert described(order) == [
        "id uuid",
        "at timestamp",
        "total? decimal(9,0)",
        "stops struct(zip varchar)[]",
        "stops.zip varchar",
        "tags map(varchar, enum('A'))",
        "tags.key varchar",
        "tags.value? enum('A')",
        "code union(int integer, string varchar, Tag enum('A'))",
        "parent? json",
    ]
    assert (order.namespace, order.former_names, order.columns[0].former_names) == (
        "shop",
        ("Purchase",),
        ("key",),
    )
    assert [str(one.place) for one in order.columns[3:5]] == ["order.avsc:5", "z/address.AVSC:6"]


def test_protobuf_finds_imports_and_needs_no_module_that_only_gives_options(read):
    files = {
        "proto/shop/order.proto": """syntax = "proto3"; package shop;
            import "geo/address.proto"; import "buf/validate/validate.proto";
            import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
            message Order {
              option (buf.validate.message).cel = {id: "a;", expression: "[x]"};
              uint64 id = 1 [(buf.validate.field).uint64 = {in: [1, 2]}, deprecated = true, (x) = 1];
              optional string note = 2 [(buf.validate.field).required = true];
              google.protobuf.Timestamp at = 3;
              google.protobuf.Int32Value count = 4;
              repeated geo.Address stops = 5;
              map<int32, State> states = 6;
              oneof payment { bytes card = 7; Order parent = 8; }
              enum State { OPEN = 0; }
            }""",
        "proto/geo/address.proto": 'syntax = "proto2"; package geo; '
        "message Address { required string zip = 1; }",
    }
    tables = read("protobuf", files, "proto/shop/order.proto", encoding="utf-8-sig", newline="\r\n")
    assert list(tables) == ["Order"]
    assert described(tables["Order"]) == [
        "id ubigint",
        "note? varchar",
        "at? timestamptz",
        "count? integer",
        "stops struct(zip varchar)[]",
        "stops.zip varchar",
        "states map(integer, enum('OPEN'))",
        "states.key integer",
        "states.value? enum('OPEN')",
        "card? blob",
        "parent? json",
    ]
    places = [str(one.place) for one in tables["Order"].columns[4:6]]
    assert places == ["proto/shop/order.proto:10", "proto/geo/address.proto:1"]


def test_json_schema(read):
    order = {
        "title": "Order",
        "$id": "https://schemas.invalid/order.json",
        "allOf": [{"$ref": "base.yaml"}],
        "required": ["at", "state", "total"],
        "properties": {
            "at": {"type": "string", "format": "date-time"},
            "state": {"enum": ["open", "it's done"]},
            "total": {"anyOf": [{"type": "number"}, {"type": "null"}]},
            "stops": {"type": "array", "items": {"$ref": "#address"}},
            "counts": {"type": "object", "additionalProperties": {"type": "integer"}},
            "code": {"type": ["integer", "string"]},
            "parent": {"$ref": "#"},
            "remote": {"$ref": "https://schemas.invalid/other.json"},
        },
        "$defs": {
            "a": {"$anchor": "address", "type": "object", "properties": {"zip code": {"type": "string"}}}
        },
    }
    base = "type: object\nrequired: [id]\nproperties:\n  id: {type: integer}\n"
    tables = read("json-schema", {"order.json": order, "base.yaml": base, "package.json": {"type": "module"}})
    assert list(tables) == ["base", "Order"]
    assert described(tables["Order"]) == [
        "at timestamptz",
        "state enum('open', 'it''s done')",
        "total? double",
        'stops? struct("zip code" varchar)[]',
        "stops.zip code? varchar",
        "counts? map(varchar, bigint)",
        "counts.key varchar",
        "counts.value? bigint",
        "code? union(string varchar, integer bigint)",
        "parent? json",
        "remote? None",
        "id bigint",
    ]
    assert str(tables["Order"].columns[-1].place).startswith("base.yaml:4")


def chain(length, names):
    links = {
        f"d{at}": {"type": "object", "properties": {name: {"$ref": f"#/$defs/d{at + 1}"} for name in names}}
        for at in range(length)
    }
    return {"$ref": "#/$defs/d0", "$defs": {**links, f"d{length}": {"type": "string"}}}


def test_types_that_multiply_are_cut_off_as_json(read, monkeypatch):
    monkeypatch.setattr("seawall.producers.messages.tables.MAX_NESTED_COLUMNS", 20)
    columns = described(read("json-schema", {"t.json": chain(40, "ab")})["t"])
    assert (len(columns), columns[2]) == (14, "a.a.a? json")


def record(field_type):
    return '{"type": "record", "name": "R", "fields": [\n{"name": "a", "type": ' + field_type + "}]}"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.avsc", '{"type":\n "record" "name"}', "a.avsc:2:11: not valid JSON"),
        ("a.avsc", "", "a.avsc:1:1: not valid JSON"),
        ("a.avsc", "[" * 5000, "a.avsc: nested deeper than the limit of 64"),
        ("a.avsc", record('"strng"'), "a.avsc:2: unknown type 'strng'.*Did you mean 'string'"),
        ("a.avsc", record('[null, "int"]'), "a.avsc:2: this is no Avro type"),
        ("a.avsc", record('["int", "int"]'), "a.avsc:2: not valid Avro: int type already in Union"),
        ("a.avsc", record('{"type": "array"}'), "a.avsc:2: needs 'items'"),
        ("a.txt", "", "holds no Avro definition"),
        ("a.json", '{"properties": {\n"a": {"type": "strin"}}}', "a.json:2: unknown type 'strin'"),
        (
            "a.json",
            '{"properties": {\n"a": {"$ref": "b.json"}}}',
            "a.json:2: the .ref 'b.json' names no file",
        ),
        ("a.json", '{"properties": {\n"a": {"$ref": "#/b"}}}', "a.json:2: the .ref '#/b' points at nothing"),
        ("a.json", '{"$ref": "#"}', "a.json:1: this .ref leads back to itself"),
        ("a.json", '{"type": "object",\n"required": true}', "a.json:2: 'required' must be a list"),
        ("a.json", chain(70, "a"), "nested deeper than the limit of 64"),
        (
            "a.proto",
            'syntax = "proto3";\nmessage A { int32 a = 1 }',
            'a.proto:2:25: not valid Protobuf: Expected ";"',
        ),
        (
            "a.proto",
            'syntax = "proto3"; import "b.proto";\nmessage A { B b = 1; }',
            "a.proto:2:13.*import b.proto",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_one_error_with_its_place(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read({"json": "json-schema", "proto": "protobuf"}.get(name[2:], "avro"), {name: content})


def test_a_missing_extra_gives_the_install_command(read, monkeypatch):
    monkeypatch.setattr(formats, "find_spec", lambda _: None)
    with pytest.raises(CouldNotCheck, match=r"pip install .*\[protobuf\]"):
        read("protobuf", {})
