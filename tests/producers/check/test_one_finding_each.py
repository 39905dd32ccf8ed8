"""A real change gives one finding with advice that works, and anything else gives none."""

import json
import re
import shlex
import sqlite3
from contextlib import closing

import pytest

from tests.support.producer_repo import INPUTS, PLANS


def contract(more="", **types):
    fields = ", ".join(f'{{name: {name}, type: "{text}"}}' for name, text in types.items())
    return f'source: orders\ncontract_version: "1.0.0"\nfields: [{fields}]\n{more}'


def avro(**types):
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    return json.dumps({"type": "record", "name": "orders", "fields": fields})


def proto(body, name="orders"):
    return f'syntax = "proto3"; message {name} {{ {body} }} message Other {{ int32 z = 1; }}'


def json_schema(required=(), **types):
    properties = {name: {"type": kind} for name, kind in types.items()}
    return json.dumps({"title": "orders", "type": "object", "properties": properties, "required": required})


def changed(new_repo, kind, old, new, more=""):
    name = f"events/orders.{ {'avro': 'avsc', 'protobuf': 'proto', 'json-schema': 'json'}[kind] }"
    new_repo.write(name, old)
    new_repo.start(contract(more, a="integer" if kind != "json-schema" else "bigint"))
    new_repo.write(name, new)
    return f"--{kind}", "events"


@pytest.mark.parametrize(
    ("kind", "old", "new", "mode", "code", "flag"),
    [
        ("avro", avro(a="int"), avro(a="string"), "full", "type-changed", "--retype a=varchar"),
        ("avro", avro(a="int"), avro(a="long"), "forward", "avro-type-mismatch", "--retype a=bigint"),
        ("protobuf", proto("int32 a = 1;"), proto("int32 b = 2;"), "backward", "column-dropped", "--drop a"),
        (
            "protobuf",
            proto("int32 a = 1;"),
            proto("int32 a = 2;"),
            "full",
            "protobuf-field-removed",
            "--drop a",
        ),
        (
            "protobuf",
            proto("int32 a = 1;"),
            proto("int32 a = 1;", "gone"),
            "full",
            "table-dropped",
            "--retire",
        ),
        (
            "json-schema",
            json_schema(a="integer"),
            json_schema(["a"], a="integer"),
            "backward",
            "json-required",
            "--not-null a",
        ),
    ],
)
def test_a_format_break_joins_its_fields_change(new_repo, kind, old, new, mode, code, flag):
    inputs = changed(new_repo, kind, old, new, f"compatibility: {mode}\n")
    (found,) = new_repo.report(inputs=inputs)["findings"]
    assert (found["severity"], found["code"], found["change_class"]) == ("error", code, "breaking")
    assert f"breaks {mode} compatibility" in found["message"]
    assert found["message"].count("orders") == 1
    assert f"announce orders {flag} " in found["fix"]


def test_a_renumbered_field_passes_by_following_the_advice(new_repo):
    inputs = changed(new_repo, "protobuf", proto("int32 a = 1;"), proto("int32 a = 1;"))
    new_repo.do("announce", "--drop", "a", *PLANS)
    new_repo.merge()
    new_repo.wait(days=14)
    new_repo.write("events/orders.proto", proto("int32 a = 2;"))
    new_repo.do("bump", *inputs, "--version", "2.0.0")
    assert new_repo.findings(inputs=inputs) == ["note protobuf-field-removed"]


@pytest.mark.parametrize(
    ("required", "more", "expected"),
    [
        ([], "", []),
        ([], "compatibility: backward\n", ["error json-open-object"]),
        (["b"], "", ["error json-required"]),
    ],
)
def test_an_open_object_may_gain_an_optional_property(new_repo, required, more, expected):
    old, new = json_schema(a="integer"), json_schema(required, a="integer", b="string")
    assert new_repo.findings(inputs=changed(new_repo, "json-schema", old, new, more)) == expected


def test_all_changes_to_a_table_ask_for_one_version(repo):
    repo.migrate("alter table orders alter id type bigint;")
    assert repo.needs().endswith("version 1.1.0")
    repo.migrate("alter table orders drop fax;")
    asked = [re.findall(r"--version ([\d.]+)`", found["fix"]) for found in repo.report()["findings"]]
    assert asked == [["2.0.0"], ["2.0.0"]]


@pytest.mark.parametrize(
    ("columns", "hinted"),
    [
        ("a text, c text, z text", ["--rename b=c"]),
        ("c text, b text, z text", ["--rename a=c"]),
        ("a text, c integer, z text", []),
        ("a text, z text, c text", []),
    ],
)
def test_a_database_hints_at_a_rename_by_position_and_type(new_repo, columns, hinted):
    repo = new_repo.start(contract(a="text", b="text", z="text"))
    with closing(sqlite3.connect(repo.path.parent / "ci.db")) as database:
        database.execute(f"create table orders ({columns})")
    inputs = ("--database", str(repo.path.parent / "ci.db"))
    for against in ("main", None):
        (found,) = repo.report(against, inputs)["findings"]
        assert (found["code"], re.findall("`(--rename .*?)`", found["fix"])) == ("column-dropped", hinted)
    for flag in hinted:
        assert "renamed" in repo.do("bump", *inputs, *shlex.split(flag))
        assert repo.findings(None, inputs) == []


def test_a_fixture_beside_the_migrations_is_settled_by_following_the_advice(repo):
    repo.write("data/orders.csv", "id,total,fax,state\n,2,555,open\n1,2,555,open\n")
    inputs = (*INPUTS, "--data", "data")
    found = repo.report(inputs=inputs)["findings"][0]
    assert found["code"] == "ambiguous-table"
    (relation,) = re.findall("`(.*?)`", found["fix"])
    repo.edit("owner", f"{relation}\nowner")
    assert repo.findings(inputs=inputs) == ["warning gate-observed"]


def test_no_relation_is_advised_where_none_could_choose(repo):
    repo.write("seawall.yml", "check: {data: [first, second]}")
    for folder in ("first", "second"):
        repo.write(f"{folder}/orders.csv", "id,total,fax,state\n1,2,555,open\n")
    found = repo.report(inputs=())["findings"][0]
    assert (found["code"], found["fix"].split(":")[0]) == ("ambiguous-table", "Leave one of the inputs out")


def renames(*pairs):
    return "".join(f"alter table orders rename {pair[0]} to {pair[1]};" for pair in pairs)


def test_columns_that_swap_names_are_replaced(new_repo):
    repo = new_repo.start(contract(a="text", b="text"), "create table orders (a text, b text);")
    repo.migrate(renames("at", "ta"))
    assert repo.findings() == []
    repo.migrate(renames("at", "ba", "tb"))
    assert repo.findings() == ["error column-replaced"] * 2
    repo.merge()
    assert repo.findings() == []
    repo.migrate(renames("at", "ba", "tb"))
    assert "error column-replaced" in repo.findings()


@pytest.mark.parametrize(
    ("dialect", "types"),
    [
        ("mysql", "tinyint(1)|mediumint|int(10) unsigned|real|longtext|longblob|timestamp|timestamp(6)|year"),
        ("sqlite", "real|unsigned big int|clob"),
        ("postgres", "float(24)"),
    ],
)
def test_a_contract_may_spell_a_type_as_the_migration_does(new_repo, dialect, types):
    columns = {f"c{at}": text for at, text in enumerate(types.split("|"))}
    schema = f"create table orders ({', '.join(map(' '.join, columns.items()))});"
    repo, inputs = new_repo.start(contract(**columns), schema), ("--migrations", "db", "--dialect", dialect)
    repo.migrate("alter table orders add column extra integer;")
    assert repo.findings(inputs=inputs) == repo.findings(None, inputs) == []
    repo.do("bump", *inputs)
    assert all(text in repo.contract for text in columns.values())
    assert repo.findings(inputs=inputs) == []


def test_mysqls_own_types_are_ranked(new_repo):
    schema = "create table orders (a longtext, b timestamp(6));"
    repo = new_repo.start(contract(a="longtext", b="timestamp"), schema)
    repo.migrate("alter table orders modify a tinytext, modify b datetime(6);")
    result = repo.findings(inputs=("--migrations", "db", "--dialect", "mysql"))
    assert result == ["error type-narrowed", "error type-changed"]


@pytest.mark.parametrize(
    ("name", "text", "mark"),
    [
        ("V2__a.sql", "alter table orders frobnicate;", "--"),
        ("V2__A.java", 'run("alter table orders drop fax");', "//"),
        ("V2__a.py", 'run("alter table orders drop fax")', "#"),
    ],
)
def test_both_suggested_waivers_work(repo, name, text, mark):
    repo.write(f"db/{name}", text)
    (found,) = json.loads(repo.run("check", *INPUTS, "-f", "json").stdout)["findings"]
    comment, entry = (part for part in found["fix"].split("`") if "REASON" in part)
    assert comment.startswith(f"{mark} ")
    repo.write(f"db/{name}", f"{comment}\n{text}")
    assert repo.findings(None) == ["note unverified-waived"]
    repo.write(f"db/{name}", text)
    repo.write("seawall.yml", f"check:\n  waivers:\n    {entry}\n")
    assert repo.findings(None) == ["note unverified-waived"]


def test_a_new_file_that_the_tool_would_not_run_is_pointed_out(repo):
    repo.write("db/U1__start.sql", "drop table orders;")
    repo.write("db/schema.sql", "drop table if exists orders;\ncreate table orders (id integer);")
    repo.write("db/cleanup.sql", "drop table scratch;")
    assert repo.findings() == []
    repo.write("db/002_fax.sql", '-- fax\nALTER TABLE public."orders" DROP fax;')
    (found,) = repo.report()["findings"]
    assert (found["severity"], found["code"], found["line"]) == ("warning", "migration-left-out", 2)
    repo.merge()
    assert repo.findings() == []
