import json
import subprocess
from pathlib import Path

import pytest

from seawall.core.errors import InputError
from seawall.producers.messages.compatibility import check_history
from tests.producers.messages.comparing import breaks_between

SUFFIXES = {"avro": "avsc", "json-schema": "json", "protobuf": "proto"}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    return [Path(name)]


def codes(kind, old, new, mode="backward"):
    paths = write(f"old.{SUFFIXES[kind]}", old), write(f"new.{SUFFIXES[kind]}", new)
    return [(found.code, found.column_name) for found in breaks_between(*paths, kind, lambda _: mode)]


def record(*fields, **more):
    return {"type": "record", "name": "R", "namespace": "n", "fields": list(fields), **more}


def field(kind, name="a", **more):
    return {"name": name, "type": kind, **more}


def decimal(scale):
    return record(field({"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": scale}))


def instant(unit):
    return record(field({"type": "long", "logicalType": f"timestamp-{unit}"}))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (decimal(2), decimal(3), [("avro-logical-type", "a")]),
        (instant("millis"), instant("micros"), [("avro-logical-type", "a")]),
        (record(), record(field("string", default=None)), [("avro-missing-default", "a")]),
        (record(), record(name="S", aliases=["R"]), []),
        (record(), record(name="S"), [("avro-name-mismatch", None)]),
        ([record(), record(name="S")], record(), [("message-removed", None)]),
        ([record(), record(name="S")], [record(name="S"), record(name="T", aliases=["R"])], []),
        (
            record(field(["null", "R"])),
            record(field(["null", "R"]), field("int", "b")),
            [("avro-missing-default", "b")],
        ),
    ],
)
def test_avro_beyond_apaches_checker(old, new, expected):
    assert codes("avro", old, new) == expected


@pytest.mark.parametrize(
    ("mode", "count"), [("backward", 0), ("forward", 1), ("full", 1), ("none", 0), (None, 0)]
)
def test_the_mode_gives_the_direction(mode, count):
    assert len(codes("avro", record(field("int")), record(field("long")), mode)) == count


def test_protobuf_bytes_are_not_always_text():
    old, new = (f'syntax = "proto3"; message M {{ {kind} a = 1; }}' for kind in ("string", "bytes"))
    assert codes("protobuf", old, new, "forward") == [("protobuf-type", "a")]


def shape(closed=False, **properties):
    return {"title": "T", "type": "object", "properties": properties, "additionalProperties": not closed}


def tree(kind):
    return shape(name={"type": kind}, children={"type": "array", "items": {"$ref": "#"}})


def tagged(*tags):
    return shape(a={"oneOf": [{**shape(tag={"const": tag}), "required": ["tag"]} for tag in tags]})


def remote(name):
    return shape(a={"$ref": f"https://schemas.invalid/{name}"}, b={"title": name})


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (tree("integer"), tree("number"), []),
        (tree("number"), tree("integer"), [("json-type", "name"), ("json-type", "children.name")]),
        (shape(True), shape(True, a={"type": "string"}), []),
        (shape(), shape(a={"type": "string"}), [("json-open-object", "a")]),
        (shape(True, a={"type": "string"}), shape(True), [("json-property-refused", "a")]),
        (tagged("x", "y"), tagged("z", "y", "x"), []),
        (tagged("x", "y", "z"), tagged("x", "y"), [("json-branch", "a")]),
        (remote("a"), remote("a"), []),
        (remote("a"), remote("b"), [("json-undecided", "a")]),
        (shape(a={"pattern": "a"}), shape(a={"pattern": "a|b"}), [("json-undecided", "a")]),
        (shape(a={"minimum": 1, "exclusiveMinimum": True}), shape(a={"exclusiveMinimum": 1}), []),
        (shape(a={"const": 1}), shape(a={"const": True}), [("json-value", "a")]),
    ],
)
def test_json_schema(old, new, expected):
    assert codes("json-schema", old, new) == expected


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit():
    git("init")
    git("add", ".")
    git("commit", "--allow-empty", "-m", "change")


def test_a_transitive_mode_reads_every_published_version():
    for version in (record(field("string")), "{broken", record()):
        write("events/r.avsc", version)
        commit()
    write("events/r.avsc", record(field("int", default=0)))
    assert check_history([Path("events")], "avro", "HEAD", lambda _: "backward") == []
    found, unread = check_history([Path("events")], "avro", "HEAD", lambda _: "backward_transitive")
    assert (str(found.place), found.source_id, found.severity) == ("events/r.avsc:7", "R", "error")
    assert found.message.endswith("the old schema writes string, and the new schema reads int")
    assert (unread.code, unread.severity) == ("version-unreadable", "warning")


def test_a_broken_base_gives_way_to_the_version_before_it():
    for version in (record(field("string")), "{broken"):
        paths = write("r.avsc", version)
        commit()
    write("r.avsc", record(field("int")))
    findings = check_history(paths, "avro", "HEAD", lambda _: "backward")
    assert [found.code for found in findings] == ["avro-type-mismatch", "version-unreadable"]


def test_an_import_outside_the_given_paths_is_read_at_the_ref():
    paths = write("shop/o.proto", 'syntax = "proto3"; import "geo/a.proto"; message O { A a = 1; }')
    write("geo/a.proto", 'syntax = "proto3"; message A { string zip = 1; }')
    commit()
    write("geo/a.proto", 'syntax = "proto3";\nmessage A { int32 zip = 1; }')
    (found,) = check_history(paths, "protobuf", "HEAD", lambda _: "backward")
    assert (str(found.place), found.column_name, found.code) == ("geo/a.proto:2", "a.zip", "protobuf-type")


def test_new_files_pass_and_a_missing_ref_does_not():
    commit()
    paths = write("r.avsc", record())
    assert check_history(paths, "avro", "HEAD", lambda _: "full_transitive") == []
    with pytest.raises(InputError, match="git has no commit 'gone'"):
        check_history(paths, "avro", "gone", lambda _: "backward")
