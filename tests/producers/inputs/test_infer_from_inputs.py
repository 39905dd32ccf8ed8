"""`contract infer` and the config file, in a repository with no dbt project."""

import json
from pathlib import Path

import pytest
import yaml

from seawall.core.errors import InputError
from seawall.producers.inputs import InputFlags

SQL = """create type mood as enum ('ok', 'sad');
create table invoices (id bigserial primary key, total numeric(10, 2) not null, email text, mood mood);
create view odd as select mystery(id) as x from invoices;
create table flyway_schema_history (id int);"""
ADDRESS = {"type": "record", "name": "Address", "fields": [{"name": "zip", "type": "string"}]}
AVRO_FIELDS = [
    {"name": "homes", "type": {"type": "array", "items": ADDRESS}},
    {"name": "by_name", "type": {"type": "map", "values": "Address"}},
    {"name": "either", "type": ["null", "int", "string"]},
]
NESTED = {"type": "object", "properties": {"zip": {"type": "string"}}, "required": ["zip"]}
FILES = {
    "m/V1__start.sql": SQL,
    "user.avsc": json.dumps({"type": "record", "name": "User", "namespace": "a.b", "fields": AVRO_FIELDS}),
    "cart.json": json.dumps({"title": "Cart", "type": "object", "properties": {"to": NESTED}}),
    "a.proto": 'syntax = "proto3"; message Ping { message In { int32 n = 1; } repeated In all = 1; }',
    "data/people.csv": "id,born,gap\n1,2031-04-09,\n",
    "data/events.jsonl": '{"a.b": 1, "in": {"x": [{"y": null}]}, "mixed": 1}\n{"mixed": "a"}',
}
MIGRATIONS = ("--migrations", "m", "--dialect", "postgres")


@pytest.mark.parametrize(
    "flags",
    [
        MIGRATIONS,
        ("--avro", "user.avsc"),
        ("--json-schema", "cart.json"),
        ("--proto", "a.proto"),
        ("--data", "data"),
    ],
)
def test_the_check_passes_on_the_input_that_the_contracts_came_from(write, run, flags):
    write(FILES)
    inferred = run("contract", "infer", *flags, "--out", "out")
    assert (inferred.exit_code, inferred.stdout[:10]) == (0, "Wrote out/"), inferred.stderr
    checked = run("check", *flags, "--contracts", "out")
    assert checked.exit_code == 0, checked.stdout + checked.stderr
    is_untyped = "No type could be worked out for events.in.x.y" in inferred.stderr
    linted = run("contract", "lint", "--contracts", "out").succeeded()
    assert ("warning[no-type]" in linted.stdout) == is_untyped == ("data" in flags)


def test_a_contract_is_odcs_and_is_replaced_only_by_force(write, run):
    write(FILES)
    run("contract", "infer", *MIGRATIONS, "--source-name", "billing")
    (path,) = Path("contracts").iterdir()
    assert path.name == "billing.invoices.yml"
    properties = yaml.safe_load(path.read_text())["schema"][0]["properties"]
    assert [(p["name"], p["physicalType"], p.get("required")) for p in properties[:3]] == [
        ("id", "bigint", True),
        ("total", "numeric(10,2)", True),
        ("email", "text", None),
    ]
    write({"m/V2__drop.sql": "alter table invoices drop email"})
    assert "Skipped 1 table" in run("contract", "infer", *MIGRATIONS).stderr
    assert run("check", *MIGRATIONS).exit_code == 1
    run("contract", "infer", *MIGRATIONS, "--force")
    assert list(Path("contracts").iterdir()) == [path]
    assert run("check", *MIGRATIONS).exit_code == 0


def test_a_code_migration_fails_the_check_until_the_config_waives_it(write, run):
    config = "check:\n  migrations: m\n  dialect: postgres\n"
    write(FILES | {"seawall.yml": config, "m/V2__B.java": 'run("ALTER TABLE invoices ADD note text");'})
    assert "m/V2__B.java:1" in run("contract", "infer").stderr
    assert run("check").exit_code == 1
    write({"seawall.yml": config + "  waivers: {V2__B.java: only adds a column}"})
    assert run("check").exit_code == 0


def test_config_paths_start_at_the_file_and_flags_win(write, monkeypatch):
    config = (
        "alerts: {}\ncheck:\n  database: ${URL}\n  json-schema: [a, ../b]\n  contracts: c\n  against: main"
    )
    write({"ci/s.yml": config})
    monkeypatch.delenv("URL", raising=False)
    inputs = InputFlags(migrations=[Path("m")], config=Path("ci/s.yml")).resolve(None, "dev", required=True)
    assert (inputs.migrations, inputs.database, inputs.against) == ((Path("m"),), (), "dev")
    assert (inputs.json_schema, inputs.contracts) == ((Path("ci/a"), Path("b")), Path("ci/c"))
    monkeypatch.setenv("URL", "sqlite:///app.db")
    assert InputFlags(config=Path("ci/s.yml")).resolve(None, required=True).database == ("ci/app.db",)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("alerts: {}", "Say where the schema comes from"),
        (
            "check:\n  migration: m",
            "seawall.yml:2:3: `migration` is no key of `check`. Did you mean 'migrations'?",
        ),
        ("migrations: m", "Inputs go under `check:`"),
        ("check: [a]", "`check` is not a mapping"),
        ("check: {database: $SEAWALL_UNSET}", "SEAWALL_UNSET is not set"),
        ("check: {waivers: {a.sql: }}", "has no text"),
    ],
)
def test_a_faulty_config_is_refused(write, config, message):
    write({"seawall.yml": config})
    with pytest.raises(InputError) as refused:
        InputFlags().resolve(None, required=True)
    assert message in str(refused.value)
