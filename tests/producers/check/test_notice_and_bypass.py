"""What a change needs before it may merge, over real git histories."""

import shutil

import pytest

from seawall.contracts.export import losses
from seawall.contracts.loading import Loaded
from seawall.contracts.writing import to_yaml
from tests.support.producer_repo import CONTRACT, DROP_FAX, INPUTS, PLANS, ProducerRepo

EVERYTHING = (
    "an announcement on main with 14 days of notice; a migration window; a rollback plan; "
    "a sign-off from finance, growth"
)
APPROVALS = ("--reason", "a leak", "--producer-approval", "shop", "--consumer-approval", "finance")
FAX = "  - {name: fax, type: string}\n"


def definitions(text):
    loaded = Loaded()
    loaded.add_text(text, "orders.yml")
    assert not loaded.problems
    return loaded.definitions


@pytest.mark.parametrize("spelling", ["compact", "legacy", "odcs"])
def test_a_breaking_change_from_announcement_to_release(new_repo, spelling):
    repo = new_repo.start(to_yaml(definitions(CONTRACT), spelling))
    repo.migrate(DROP_FAX)
    assert repo.needs() == f"{EVERYTHING}; version 2.0.0"
    repo.do("announce", *INPUTS)
    assert "only in this pull request" in repo.report()["findings"][0]["fix"]
    (repo.path / "db/V2__next.sql").unlink()
    repo.commit()
    repo.wait(days=30)
    repo.merge()

    repo.do("announce", *PLANS)
    repo.do("sign-off", "--consumer", "Finance")
    repo.wait(days=1)
    repo.merge()
    assert repo.run("contract", "diff", "--against", "main~2").exit_code == 0
    repo.do("sign-off", "--consumer", "growth")
    repo.migrate(DROP_FAX)
    assert repo.needs() == "the rest of its 14 days of notice; a sign-off from growth; version 2.0.0"
    (repo.path / "db/V2__next.sql").unlink()
    repo.merge()

    repo.migrate(DROP_FAX)
    repo.do("bump", *INPUTS)
    repo.wait(days=13, seconds=-1)
    assert repo.needs() == "the rest of its 14 days of notice"
    repo.wait(seconds=1)
    assert repo.findings() == ["note column-dropped"]
    assert "growth signs off 2.0.0: drop fax" in " ".join(repo.do("log").split())
    repo.do("bypass", *APPROVALS, "--fix-by", "2h")
    written = definitions(repo.contract)
    assert not list(losses(written, "odcs", to_yaml(written, "odcs")))


def test_a_non_breaking_change_needs_48_hours_and_the_type_that_was_announced(repo):
    repo.do("announce", "--retype", "total=numeric(12, 2)")
    assert "keep this comment" in repo.contract
    repo.merge()
    repo.wait(hours=47)
    repo.migrate("alter table orders alter total type decimal(14,2);")
    assert repo.needs() == "an announcement on main with 48 hours of notice; version 1.1.0"
    repo.migrate("alter table orders alter total type decimal(12,2);")
    assert repo.needs() == "the rest of its 48 hours of notice; version 1.1.0"
    repo.wait(hours=1)
    repo.edit('contract_version: "1.0.0"', 'contract_version: "1.1.0"')
    assert repo.findings() == ["error contract-mismatch", "note type-widened"]
    repo.edit("decimal(10,2)", "decimal(12,2)")
    assert repo.findings() == ["note type-widened"]


@pytest.mark.parametrize(
    "hide",
    [
        lambda r: r.edit(FAX, ""),
        lambda r: r.edit("owner", "status: retired\nowner"),
        lambda r: r.edit("owner", "status: draft\nowner"),
        lambda r: r.edit("owner", "relation: public.scratch\nowner"),
        lambda r: r.edit("shop.orders", "store.orders"),
        lambda r: r.edit("consumers: [finance, growth]", "kind: vendor\nbreaking_notice_days: 0"),
        lambda r: r.agree("--drop", "fax"),
        lambda r: shutil.rmtree(r.path / "contracts"),
    ],
)
def test_no_edit_in_the_same_pull_request_hides_a_break(repo, hide):
    repo.migrate(DROP_FAX)
    hide(repo)
    repo.commit()
    repo.wait(days=20)
    (found,) = [f for f in repo.report()["findings"] if f["file"] == "db/V2__next.sql"]
    assert (found["severity"], found["code"]) == ("error", "column-dropped")
    assert EVERYTHING in found["message"]


def test_moving_the_folder_hides_nothing(repo):
    repo.migrate(DROP_FAX)
    repo.edit(FAX, "")
    repo.git("mv", "contracts", "promises")
    assert repo.findings(inputs=(*INPUTS, "--contracts", "promises")) == ["error column-dropped"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (FAX, "", ["error column-dropped"]),
        ("nullable: false", "nullable: true", ["error not-null-dropped"]),
        ("owner", "status: retired\nowner", ["error contract-withdrawn"]),
        ("1.0.0", "0.9.0", ["error version-lowered"]),
        ("finance, growth", "finance", ["warning terms-loosened"]),
        ("fax, type: string", 'fax, type: "varchar(40)"', []),
    ],
)
def test_a_contract_cannot_be_weakened_a_pull_request_ahead(repo, old, new, expected):
    repo.edit(old, new)
    assert repo.findings() == expected


def test_a_widened_announcement_starts_anew_for_what_it_gained(repo):
    repo.agree("--drop", "fax")
    repo.merge()
    repo.wait(days=20)
    repo.do("announce", "--drop", "total")
    repo.merge()
    repo.migrate("alter table orders drop fax, drop total;")
    repo.do("bump", *INPUTS)
    error, note = repo.report()["findings"]
    assert (error["column_name"], note["column_name"], note["severity"]) == ("total", "fax", "note")
    assert error["message"].endswith("the rest of its 14 days of notice; a sign-off from finance, growth")


def test_written_dates_do_not_count_and_bare_sign_offs_cover_what_was_listed(new_repo):
    repo = new_repo.start(
        f"{CONTRACT}breaking_notice_days: 90\nannouncements:\n"
        "- {version: 2.0.0, drop: [fax], date: 2020-01-01, "
        "migration_window: May, rollback_plan: revert, sign_offs: [finance, growth]}\n"
    )
    repo.edit("drop: [fax]", "drop: [fax, total]")
    repo.merge()
    repo.wait(days=89)
    repo.migrate("alter table orders drop fax, drop total;")
    assert {f["column_name"]: f["message"].partition("needs ")[2] for f in repo.report()["findings"]} == {
        "fax": "the rest of its 90 days of notice; version 2.0.0",
        "total": "the rest of its 90 days of notice; a sign-off from finance, growth; version 2.0.0",
    }


def test_an_announcement_is_good_only_once(repo):
    repo.agree("--drop", "fax")
    repo.merge()
    repo.wait(days=20)
    for sql in (DROP_FAX, "alter table orders add fax text;"):
        repo.migrate(sql)
        repo.do("bump", *INPUTS)
        repo.merge()
    repo.migrate(DROP_FAX)
    assert repo.needs() == f"{EVERYTHING}; version 3.0.0"


def test_a_release_cannot_keep_its_announcement_open(repo):
    repo.agree("--drop", "fax")
    repo.merge()
    repo.wait(days=20)
    repo.migrate(DROP_FAX)
    repo.do("bump", *INPUTS)
    repo.edit("version: 2.0.0\n    drop", "version: 3.0.0\n    drop")
    assert repo.needs() == "its announcement to be spent"


def test_an_additive_release_does_not_spend_an_announcement(repo):
    repo.do("announce", "--retype", "id=bigint")
    repo.merge()
    repo.wait(days=2)
    repo.do("bump", *INPUTS)
    repo.merge()
    repo.migrate("alter table orders alter id type bigint;")
    assert repo.needs() == "version 1.2.0"


@pytest.mark.parametrize(
    ("flags", "sql", "finish", "code"),
    [
        (["--retire"], "drop table orders;", lambda r: shutil.rmtree(r.path / "contracts"), "table-dropped"),
        (["--rename-table", "sales"], "alter table orders rename to sales;", None, "table-renamed"),
        (["--rename", "fax=phone"], "alter table orders rename fax to phone;", None, "column-renamed"),
        (["--drop", "fax"], f"{DROP_FAX} alter table orders add fax text;", None, "column-replaced"),
    ],
)
def test_each_kind_of_break_can_be_released(repo, flags, sql, finish, code):
    repo.agree(*flags)
    repo.merge()
    repo.wait(days=14)
    repo.migrate(sql)
    assert repo.findings() == [f"error {code}"]
    finish(repo) if finish else repo.do("bump", *INPUTS, "--version", "2.0.0")
    assert repo.findings() == [f"note {code}"]
    repo.merge()
    assert finish or repo.findings() == []


def test_a_deprecation_that_ran_its_course_allows_retirement(repo):
    repo.do("deprecate", "--sunset", "2031-04-02")
    repo.merge()
    repo.wait(days=3)
    repo.do("retire")
    assert repo.findings() == ["error contract-withdrawn"]
    repo.wait(days=11)
    assert repo.findings() == ["note contract-withdrawn"]


def test_a_vendor_needs_only_the_version(new_repo):
    repo = new_repo.start(f"{CONTRACT}kind: vendor\n")
    repo.migrate(DROP_FAX)
    assert repo.needs() == "version 2.0.0"
    repo.write("seawall.yml", "check: {migrations: db, dialect: postgres}\n")
    repo.do("bump")
    assert repo.findings(inputs=()) == ["note column-dropped"]


def test_a_shallow_clone_is_refused_with_against(repo):
    repo.merge()
    repo.git("clone", "-q", "--depth", "1", "-b", "main", repo.path.as_uri(), "../clone")
    clone = ProducerRepo(repo.path.parent / "clone")
    assert clone.findings(against=None) == []
    result = clone.run("check", *INPUTS, "--against", "main")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "fetch-depth: 0" in result.stderr
    clone.git("fetch", "-q", "--unshallow")
    assert clone.findings() == []


def test_a_bypass_stands_expires_and_is_cleared(repo):
    repo.migrate(DROP_FAX)
    repo.do("bypass", *APPROVALS, "--fix-by", "2031-04-02T10:00+01:00")
    assert repo.findings() == repo.findings(against=None) == ["warning column-dropped"]
    repo.merge()
    assert [(b["reason"], b["is_expired"]) for b in repo.report()["bypasses"]] == [("a leak", False)]
    repo.wait(hours=24, seconds=1)
    assert repo.findings() == ["error bypass-expired", "warning column-dropped"]
    repo.do("bypass", "--clear")
    assert (repo.findings(), repo.report()["bypasses"]) == (["warning column-dropped"], [])


def test_a_distant_bypass_does_not_come_into_force_later(repo):
    repo.do("bypass", *APPROVALS, "--fix-by", "24h")
    repo.edit("2031-04-02T", "2031-04-09T")
    assert repo.findings() == ["error bypass-invalid"]
    repo.commit()
    repo.wait(days=7, hours=12)
    repo.merge()
    repo.migrate(DROP_FAX)
    assert sorted(repo.findings()) == ["error bypass-invalid", "error column-dropped"]


def test_commands_refuse_slips_and_change_nothing(repo):
    for arguments, said in [
        (("announce", "--drop", "fx"), "Did you mean 'fax'"),
        (("announce", "--retype", "id=bigin"), "no known type"),
        (("announce", "--drop", "fax", "--version", "1.1"), "Use 2.0.0"),
        (("announce", *INPUTS), "nothing in shop.orders"),
        (("sign-off", "--consumer", "finance"), "no open announcement"),
        (("sign-off", "--consumer", "finanse"), "Did you mean 'finance'"),
        (("bypass", "--reason", "a leak"), "--producer-approval, --consumer-approval, --fix-by"),
        (("bypass", *APPROVALS, "--fix-by", "25h"), "more than 24 hours"),
        (("bypass", *APPROVALS, "--fix-by", "2031-03-01T10:00Z"), "has passed"),
        (("bypass", *APPROVALS, "--fix-by", "soon"), "not a time"),
        (("bypass", *APPROVALS[:-1], "Shop", "--fix-by", "2h"), "both sides"),
    ]:
        result = repo.run("contract", arguments[0], "orders", *arguments[1:])
        assert (result.exit_code, said in result.stderr, repo.contract) == (2, True, CONTRACT), result.stderr


def test_an_inferred_contract_follows_its_table_to_a_new_name(repo):
    shutil.rmtree(repo.path / "contracts")
    assert repo.run("contract", "infer", *INPUTS, "--out", "contracts").exit_code == 0
    repo.do("announce", "--rename-table", "sales", *PLANS)
    repo.commit()
    repo.merge()
    repo.wait(days=14)
    repo.migrate("alter table orders rename to sales;")
    repo.edit("name: orders", "name: sales")
    assert repo.needs() == "version 2.0.0"
    repo.edit('\nversion: "1.0.0"', '\nversion: "2.0.0"')
    assert repo.findings() == ["note table-renamed"]
