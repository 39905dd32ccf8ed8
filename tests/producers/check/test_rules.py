"""Which differences `seawall check` finds, and which input it refuses."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.producer_repo import CONTRACT, DROP_FAX, INPUTS, SCHEMA

OPAQUE = "do $$ begin execute format('alter table orders %s', pick()); end $$;"


@pytest.mark.parametrize(
    ("sql", "code", "change_class", "shows_without_ref"),
    [
        (DROP_FAX, "column-dropped", "breaking", True),
        ("alter table orders rename fax to phone;", "column-renamed", "breaking", True),
        ("alter table orders alter total type decimal(8,2);", "type-narrowed", "breaking", True),
        ("alter table orders alter total type text;", "type-changed", "breaking", True),
        ("alter table orders alter id type bigint;", "type-widened", "non_breaking", True),
        ("alter table orders alter total set not null;", "not-null-added", "non_breaking", True),
        (
            "alter table orders drop constraint orders_pkey, alter id drop not null;",
            "not-null-dropped",
            "breaking",
            True,
        ),
        ("drop table orders;", "table-dropped", "breaking", True),
        ("alter table orders rename to purchases;", "table-renamed", "breaking", True),
        ("alter table orders alter fax type varchar(5);", "type-narrowed", "breaking", False),
        ("alter type state add value 'void';", "enum-label-added", "non_breaking", False),
        (f"{DROP_FAX} alter table orders add fax varchar(40);", "column-replaced", "breaking", False),
        (
            "alter table orders rename fax to old; alter table orders add fax text;",
            "column-replaced",
            "breaking",
            False,
        ),
    ],
)
def test_a_change_is_classed_at_its_line(repo, sql, code, change_class, shows_without_ref):
    repo.migrate(sql)
    (found,) = repo.report()["findings"]
    assert (found["code"], found["change_class"], found["severity"]) == (code, change_class, "error")
    assert (found["file"], found["line"], found["consumers"]) == ("db/V2__next.sql", 2, ["finance", "growth"])
    assert repo.findings(against=None) == [f"error {code}"] * shows_without_ref


def test_what_no_contract_promises_may_change(repo):
    repo.migrate(
        "alter table orders add note text not null, drop memo, alter fax type text; drop table scratch;"
        "create table more (id int);"
    )
    assert repo.findings() == repo.findings(against=None) == []


def test_a_closed_contract_needs_the_new_column_listed_and_no_notice(new_repo):
    repo = new_repo.start(f"{CONTRACT}additional_fields: false\nignore_columns: [me%]\n")
    repo.migrate("alter table orders add note text;")
    assert repo.needs() == "version 1.1.0"
    repo.do("bump", *INPUTS)
    assert repo.findings() == ["note column-undeclared"]


def test_the_table_may_match_either_live_major(new_repo):
    second = CONTRACT.replace("1.0.0", "2.0.0").replace("name: fax", "name: phone")
    repo = new_repo.start(f"{CONTRACT}---\n{second}")
    assert repo.findings() == []
    repo.migrate("alter table orders rename fax to phone;")
    assert repo.findings() == []
    repo.migrate("alter table orders drop phone;")
    assert repo.findings() == ["error column-dropped"]


def test_going_back_to_the_contract_or_over_to_its_next_major_is_no_change(new_repo):
    second = CONTRACT.replace("1.0.0", "2.0.0").replace("id, type: integer", "id, type: string")
    repo = new_repo.start(f"{CONTRACT}---\n{second}", SCHEMA.replace("(10,2)", "(14,2)"))
    repo.migrate("alter table orders alter id type text, alter total type decimal(10,2);")
    assert repo.findings() == []


def test_a_move_to_another_schema_is_a_rename(repo):
    repo.migrate("create schema archive; alter table orders set schema archive;")
    assert repo.findings() == ["error table-renamed"]


def test_names_pair_without_case_and_ambiguity_is_an_error(new_repo):
    twins = (
        'create schema a; create schema b; create table a."Orders" (ID int); create table b.orders (x int);'
    )
    repo = new_repo.start(
        'source: shop.orders\ncontract_version: "1"\nfields: [{name: Id, type: int}]\n', twins
    )
    assert repo.findings() == ["error ambiguous-table"]
    repo.edit("fields", "relation: db.A.orders\nfields")
    assert repo.findings() == []


def test_an_absent_table_fails_unless_it_is_plainly_elsewhere(repo):
    other = 'source: crm.deals\ncontract_version: "1"\nfields: [{name: id, type: int}]\n'
    for extra, expected in [
        ("", ["error table-missing"]),
        ("kind: vendor", []),
        ("status: draft", []),
        ("relation: crm.deals", []),
    ]:
        repo.write("contracts/deals.yml", other + extra)
        assert repo.findings() == expected, extra


def test_unverified_statements(repo):
    repo.migrate(OPAQUE.replace("orders", "scratch"))
    assert repo.findings() == []
    repo.migrate(f"-- seawall: ignore only an index\n{OPAQUE}")
    assert repo.findings() == ["note unverified-waived"]
    repo.migrate(OPAQUE)
    assert repo.findings() == ["error unverified", "note unverified-waived"]
    repo.merge()
    assert repo.findings() == ["warning unverified", "note unverified-waived"]
    repo.migrate(OPAQUE)
    assert repo.findings()[0] == "error unverified"


def test_an_inherited_break_warns_but_editing_an_old_migration_fails(repo):
    repo.migrate(DROP_FAX)
    repo.merge()
    assert repo.findings() == ["warning column-dropped"]
    repo.write("db/V1__start.sql", SCHEMA.replace("total decimal(10,2), ", ""))
    assert repo.findings() == ["error column-dropped", "warning column-dropped"]
    repo.write("db/V1__start.sql", SCHEMA)
    repo.do("bump", *INPUTS)
    assert repo.findings() == []


def test_a_branch_that_is_behind_is_told_so(repo):
    repo.migrate("alter table orders add note text;")
    repo.do("bump", *INPUTS)
    repo.merge()
    repo.git("checkout", "-q", "main~1")
    assert repo.findings()[-1] == "note branch-behind"


def test_a_database_has_no_history_so_the_announcement_names_the_rename(new_repo):
    repo = new_repo.start(
        'source: orders\ncontract_version: "1"\nbreaking_notice_days: 0\nfields: [{name: fax, type: text}]\n'
    )
    with closing(sqlite3.connect(repo.path.parent / "ci.db")) as database:
        database.execute("create table orders (phone text)")
    inputs = ("--database", f"sqlite:///{repo.path.parent}/ci.db")
    assert repo.findings(inputs=inputs) == ["error column-dropped"]
    repo.do("announce", "--rename", "fax=phone", "--window", "May", "--rollback-plan", "revert")
    repo.merge()
    repo.do("bump", *inputs)
    assert repo.findings(inputs=inputs) == ["note column-renamed"]


def test_a_fixture_is_judged_by_what_its_values_could_be(new_repo):
    repo = new_repo.start()
    repo.write("data/orders.csv", "id,total,fax,state\n1,2,555,open\n")
    assert repo.findings(inputs=("--data", "data")) == []
    repo.write("data/orders.csv", "id,total,fax,state\n1,free,555,open\n")
    assert repo.findings(inputs=("--data", "data")) == ["error type-changed"]


def test_a_format_break_passes_as_any_breaking_change_does(new_repo):
    repo = new_repo.start('source: orders\ncontract_version: "1.0"\nfields: [{name: id, type: bigint}]\n')
    record = {"type": "record", "name": "orders", "fields": [{"name": "id", "type": "long"}]}
    inputs = ("--avro", "avro")
    repo.write("avro/orders.avsc", json.dumps(record))
    repo.do("announce", "--add", "note", "--window", "May", "--rollback-plan", "revert")
    repo.merge()
    record["fields"].append({"name": "note", "type": "string"})
    repo.write("avro/orders.avsc", json.dumps(record))
    (found,) = repo.report(inputs=inputs)["findings"]
    assert (found["severity"], found["column_name"]) == ("error", "note")
    assert "backward" in found["message"]
    repo.wait(days=14)
    repo.do("bump", *inputs, "--major")
    assert repo.findings(inputs=inputs) == [f"note {found['code']}"]


@pytest.mark.parametrize(
    ("spoil", "arguments", "said"),
    [
        (lambda r: r.migrate("alter table orders add column (;"), (), "V2__next.sql:2"),
        (lambda r: (r.path / "db/V1__start.sql").unlink(), (), "db"),
        (lambda r: shutil.rmtree(r.path / "contracts"), (), "no such folder"),
        (lambda r: r.edit("owner", "status: draft\nowner"), (), "Drafts enforce nothing"),
        (lambda r: r.edit("owner", "ownr"), (), "Did you mean 'owner'"),
        (lambda r: r.edit("owner", "relation: crm.deals\nowner"), (), "nothing was checked"),
        (lambda r: None, ("--against", "trunk"), "no commit 'trunk'"),
        (lambda r: None, ("--against", ""), "--against is empty"),
    ],
)
def test_bad_input_is_never_a_pass(repo, spoil, arguments, said):
    spoil(repo)
    result = repo.run("check", *INPUTS, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert said in result.stderr


def test_a_faulty_published_contract_can_be_repaired_but_hides_nothing(new_repo):
    repo = new_repo.start(CONTRACT.replace("owner", "ownr"))
    repo.edit("ownr", "owner")
    assert repo.findings() == ["warning published-faulty"]
    repo.migrate(DROP_FAX)
    assert repo.run("check", *INPUTS, "--against", "main").exit_code == 2
