"""Imported reports reach the log once, and the digest counts the breaks that they stopped."""

import io
from dataclasses import replace
from datetime import datetime

from seawall.core.errors import Place
from seawall.producers.printing import CheckFormat, render
from seawall.producers.report import Bypass, CheckReport, Finding
from tests.support.running import seawall, words

NOW = "2026-03-20T09:00:00Z"
AWKWARD = "it's {{ x }} \\ 100% ::é"


def drop(column, source="shop.orders", **changes):
    finding = Finding(Place("V2.sql", 1), "column-dropped", "error", AWKWARD, "Announce it.", source)
    return replace(finding, **{"column_name": column, "change_class": "breaking"} | changes)


def report(day, pull_request, *findings, bypassed=None):
    at = datetime.fromisoformat(f"2026-03-{day:02}T08:00")
    bypasses = (Bypass(bypassed, AWKWARD, ("ann", "bo"), at, False),) if bypassed else ()
    origin = {"repository": "acme/shop", "pull_request": pull_request, "commit": f"c{day}"}
    return render(CheckReport(at, ("shop.orders",), findings, bypasses, "main", origin), CheckFormat.json)


def test_the_digest_counts_each_avoided_break_once(project, monkeypatch):
    project.warehouse.execute("create table raw.orders (id int)")
    project.set_sources({"shop.orders": {"slo_tier": 1}})
    project.dbt("run", "--select", "package:seawall", now=NOW).succeeded()
    reports = [
        # Five pushes and two rules, but one break.
        *(report(day, "1", drop("total"), drop("total", code="no-sign-off")) for day in range(14, 19)),
        # The same column in another pull request, and a whole table.
        report(15, "2", drop("total"), drop(None, "shop.items")),
        # Refused, then bypassed: in the same pull request, and in a later one.
        report(15, "3", drop("email", "shop.users")),
        report(16, "3", bypassed="shop.users"),
        report(15, "4", drop("fee")),
        report(16, "5", drop("fee", severity="warning"), bypassed="shop.orders"),
        # Not breaking, announced, clean, and first refused before the window.
        report(15, "6", drop("a", change_class="non_breaking"), drop("b", severity="note")),
        report(15, "7"),
        report(2, "8", drop("tax")),
        report(15, "8", drop("tax")),
    ]
    names = [project.write(f"reports/{n}.json", text).name for n, text in enumerate(reports)]
    paths = [f"reports/{name}" for name in names]
    project.write("broken.json", reports[0][:-20])

    def run(*arguments):
        return seawall(project, *arguments, now=NOW)

    refused = run("import-check", *paths, "broken.json")
    assert (refused.exit_code, "broken.json:" in refused.stderr) == (2, True)
    assert "avoided" not in run("digest").succeeded().stdout

    assert run("import-check", *paths).succeeded().stdout == "Imported 14 reports with 19 findings.\n"
    resaved = ("\ufeff" + reports[0].replace("\n", "\r\n")).encode()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(resaved)))
    assert run("import-check", "-", paths[1]).stdout == "Imported nothing; 2 reports already in the log.\n"

    rows = project.rows("seawall_log_producer_checks")
    assert len(rows) == 19 + 2 + 1
    assert {row["detail"] for row in rows if row["code"]} == {AWKWARD}
    assert "3 breaks avoided by checks of producers' pull requests." in words(run("digest").stdout)
    assert run("digest", "--days", "30", "--format", "json").json()["breaks_avoided"] == 4
