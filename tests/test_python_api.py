"""The Python API, on a morning of drift through real dbt."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from importlib.util import find_spec
from pathlib import Path

import pytest

import seawall
from tests.support.checkout import ROOT
from tests.support.servers import Unavailable
from tests.web.server.morning import ODD_SOURCE, at, copy_of_morning

MANUAL = (ROOT / "docs" / "python-api.md").read_text(encoding="utf-8")
OPENING, GATE, NOTEBOOK = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture(scope="module")
def morning(tmp_path_factory):
    return copy_of_morning(tmp_path_factory)


@pytest.fixture
def opened(morning, monkeypatch, tmp_path):
    """The working directory has the project as `analytics`, as in the manual."""
    for name in [name for name in os.environ if name.startswith(("DBT_PRO", "DBT_TARGET", "DBT_ENGINE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SEAWALL_NOW", at("09:15"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    Path("analytics").symlink_to(morning.path)
    return seawall.open_project("analytics")


@pytest.fixture
def pandas():
    if not find_spec("pandas"):
        raise Unavailable("pandas is not installed. Run `make dev`.")


def columns(rows):
    return sorted(row.column_name for row in rows)


def test_the_digest(opened, capfd):
    digest = opened.digest(tiers=1)
    assert isinstance(digest, seawall.Digest)
    assert columns(digest.events) == ["amount", "mobile", "phone"]
    assert [source.source_id for source in digest.paused] == ["billing.invoices", "shop.orders", ODD_SOURCE]
    assert digest.generated_at == datetime.fromisoformat("2031-04-07 09:15")
    assert [(row.days, row.open, row.mean_minutes) for row in digest.mttr] == [(7, 2, None), (90, 2, None)]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, ["amount", "flag", "memo", "mobile", "phone", "region"]),
        ({"source": ODD_SOURCE, "status": "unresolved"}, ["memo"]),
        ({"tiers": {2, 3}, "change_type": "column_add"}, ["flag", "region"]),
        ({"owner": "shop", "change_class": "breaking", "since": date(2031, 4, 7)}, ["phone"]),
        ({"since": datetime.fromisoformat("2031-04-07 05:11-04:00")}, []),
        ({"until": datetime.fromisoformat("2031-04-07 09:10")}, []),
    ],
)
def test_event_filters(opened, filters, expected):
    assert columns(opened.events(**filters)) == expected


def test_one_event_and_one_source(opened):
    (event,) = opened.events(limit=1)
    assert isinstance(event, seawall.Event) and opened.event(event.short_id.upper()) == event
    assert opened.source(ODD_SOURCE) == opened.sources()[2]


def test_violations(opened):
    assert columns(opened.violations()) == ["amount", "id", "mobile", "phone", "region"]
    (warning,) = opened.violations("crm.deals", schema_only=True)
    assert (warning.kind, warning.severity) == ("unexpected_column", "warning")
    assert opened.violations("web.clicks") == []


def test_a_table_that_cannot_be_read_is_never_clean(tmp_path_factory):
    broken = copy_of_morning(tmp_path_factory)
    broken.warehouse.execute(
        "alter table raw.clicks rename to gone",
        "create view raw.clicks as select * from raw.gone",
        "drop table raw.gone",
    )
    project = seawall.open_project(broken.path, profiles_dir=broken.path, profile="consumer", target="prod")
    with pytest.raises(seawall.CouldNotCheck, match=r"Could not check web\.clicks: .*contract_report\(\)"):
        project.violations()
    report = project.contract_report()
    assert ([entry.source_id for entry in report.unchecked], len(report.errors)) == (["web.clicks"], 3)
    assert project.digest().contracts.unchecked == report.unchecked
    assert columns(project.violations("billing.invoices")) == ["amount"]
    broken.warehouse.drop()
    with pytest.raises(seawall.CouldNotCheck, match="does not exist"):
        project.sources()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda p: p.events("crm.deal"), seawall.NotFound, "Did you mean 'crm.deals'?"),
        (lambda p: p.violations("deals"), seawall.NotFound, "Did you mean 'crm.deals'?"),
        (lambda p: p.source(""), seawall.NotFound, "There is no source ''"),
        (lambda p: p.event(""), seawall.NotFound, "There is no event ''"),
        (lambda p: p.event(7), seawall.InputError, "event_id is 7. Pass it as text"),
        (lambda p: p.events(status="opened"), seawall.InputError, "Did you mean 'open'?"),
        (lambda p: p.events(since="monday"), seawall.InputError, "Pass a datetime or a date"),
        (lambda p: p.events(limit="1; select"), seawall.InputError, "Pass a whole number"),
        (lambda p: p.digest(days=0), seawall.InputError, "from 1 to 36,500"),
        (lambda p: p.digest(tiers="1,2"), seawall.InputError, "the tiers are 1, 2 and 3"),
        (lambda p: p.digest(tiers=[]), seawall.InputError, "the tiers are 1, 2 and 3"),
        (lambda _: seawall.open_project("nowhere"), seawall.InputError, "No dbt_project.yml in"),
        (lambda _: seawall.open_project(3), seawall.InputError, "project_dir is 3"),
    ],
)
def test_bad_arguments(opened, call, error, words):
    with pytest.raises(error, match=re.escape(words)):
        call(opened)


def test_threads_in_another_folder_share_it_and_leave_no_lock(opened, morning, monkeypatch, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    monkeypatch.chdir(elsewhere)
    with ThreadPoolExecutor(4) as threads:
        counts = list(threads.map(lambda _: len(opened.sources()), range(4)))
    assert (counts, Path.cwd()) == ([5] * 4, elsewhere)
    morning.warehouse.execute("create table raw.written_afterwards (id integer)")


def test_importing_the_package_loads_nothing_until_a_name_is_used(morning):
    code = "import sys, seawall; print([name for name in sys.modules if name.startswith('seawall.')])"
    assert morning.run_program(sys.executable, "-c", code).stdout == "[]\n"
    assert [getattr(seawall, name).__name__ for name in seawall.__all__] == seawall.__all__
    assert [name for name in seawall.__all__ if f"`{name}" not in MANUAL] == []
    assert not hasattr(seawall, "open_projet")


def test_the_manuals_opening_and_gate(opened, capsys, monkeypatch):
    exec(OPENING, {})
    assert capsys.readouterr().out.splitlines()[0] == "billing.invoices holds 0 models"
    defined = {}
    exec(GATE, defined)
    defined["require_healthy"]("web.clicks")
    with pytest.raises(RuntimeError, match=r"shop\.orders is paused: phone dropped \(was VARCHAR\)$"):
        defined["require_healthy"]("shop.orders")
    with pytest.raises(RuntimeError, match="breaks its contract"):
        defined["require_healthy"]("crm.deals")
    monkeypatch.setenv("SEAWALL_NOW", at("23:00"))
    with pytest.raises(RuntimeError, match="has no recent check"):
        defined["require_healthy"]("web.clicks")


def test_the_manuals_notebook(opened, pandas):
    defined = {}
    exec(NOTEBOOK, defined)
    counts = {(1, "additive"): 1, (1, "breaking"): 2, (2, "additive"): 2, (2, "breaking"): 1}
    assert defined["by_tier"].to_dict() == counts
    assert defined["events"]["detected_at"].dt.hour.tolist() == [9] * 6
