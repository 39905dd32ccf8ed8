"""Each format is parsed back as its reader would parse it, whatever the names hold."""

import csv
import io
import json
import re
from dataclasses import replace
from datetime import datetime
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from seawall.core.errors import NOWHERE, InputError, Place
from seawall.core.phrases import printable
from seawall.producers.printing import CheckFormat, print_report, render
from seawall.producers.report import Bypass, CheckReport, Finding, read_report

NOW = datetime.fromisoformat("2026-03-02T09:00")
DROP = Finding(
    Place("db/V2__drop.sql", 2),
    "column-dropped",
    "error",
    "shop.orders: total is dropped",
    "Announce it first.",
    "shop.orders",
    "1.0.0",
    "total",
    "breaking",
    ("finance", "growth"),
)
BYPASS = Bypass("shop.users", "erasure order", ("ann", "bo"), NOW, is_expired=False)
REPORT = CheckReport(NOW, ("shop.orders", "shop.users", "shop.items"), (DROP,), (BYPASS,), "origin/main")

AWKWARD = ["::error::", "##[error]", "##vso[task.x]", "\n", "\r", "%0A", ",", "]]>", "<b>", "&amp;", "\0"]
AWKWARD += ["\x1b[2J", "\uffff", "\ud800", "\u2028", "[a](b)", "`", "*", "{0}", "\\", "=1", " ", "é", '"']
names = st.lists(st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=3), min_size=1, max_size=3).map(
    "".join
)
findings = st.builds(
    Finding,
    place=st.builds(Place, names, st.integers(0, 3), st.integers(0, 3)),
    code=st.sampled_from(["column-dropped", "type-changed"]),
    severity=st.sampled_from(["error", "warning", "note"]),
    message=names,
    fix=names,
    source_id=st.sampled_from(["a", "b"]),
    column_name=st.none() | names,
    consumers=st.tuples(names),
)
bypasses = st.builds(Bypass, st.just("a"), names, st.tuples(names), st.just(NOW), st.booleans())
reports = st.builds(
    CheckReport,
    st.just(NOW),
    names.map(lambda name: ("a", "b", f"c{name}")),
    st.lists(findings, max_size=4).map(tuple),
    st.lists(bypasses, max_size=1).map(tuple),
)
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (tmp_path / "app/db").mkdir(parents=True)
    (tmp_path / "app/db/V2__drop.sql").write_bytes(b"alter table orders\r\n  drop column total;\r\n")
    monkeypatch.chdir(tmp_path / "app")
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


def runner_commands(log):
    """The level, properties and message of each line that a runner would obey."""
    commands = []
    for line in log.splitlines():
        if line.lstrip().startswith("::"):
            _, head, message = line.split("::", 2)
            level, _, written = head.partition(" ")
            properties = dict(pair.split("=", 1) for pair in written.split(","))
            commands.append((level, {key: unquote(v) for key, v in properties.items()}, unquote(message)))
        else:
            assert not re.search(r"##(vso)?\[", line)
    return commands


def test_text_reads_like_a_compilers():
    assert render(REPORT, CheckFormat.text).splitlines() == [
        "db/V2__drop.sql:2: error[column-dropped]: shop.orders: total is dropped",
        "    2 |   drop column total;",
        "      |   ^",
        "  affects: finance, growth",
        "  fix: Announce it first.",
        "",
        "warning[emergency-bypass]: shop.users has an emergency bypass until 2026-03-02 09:00 UTC, "
        "approved by ann, bo: erasure order",
        "  fix: Restore the schema or publish the change, then remove the bypass from the contract.",
        "",
        "Failed: 1 error in 3 sources against origin/main, with 1 emergency bypass.",
    ]


def test_a_source_line_with_a_password_is_not_shown(tmp_path):
    (tmp_path / "app/db/V2__drop.sql").write_text("\ncreate role app password 'hunter2';")
    assert "hunter2" not in render(REPORT, CheckFormat.text)


@pytest.mark.parametrize("format", CheckFormat)
def test_every_format_shows_a_bypass_and_can_go_to_a_file(format, tmp_path, capsys):
    print_report(replace(REPORT, findings=()), format, tmp_path / "out/report")
    written, printed = (tmp_path / "out/report").read_text(), capsys.readouterr()
    assert all(word in written for word in ("erasure order", "shop.users", "ann", "2026-03-02"))
    assert printed.out == ""
    assert "Passed: no findings in 3 sources" in printed.err


@quick
@given(reports)
def test_formats_for_people_keep_names_as_text(report):
    text = render(report, CheckFormat.text)
    assert runner_commands(text) == []
    assert len(text.splitlines()) == 4 * len(report.findings) + 3 * len(report.bypasses) + 1

    tokens = MarkdownIt("commonmark").enable("strikethrough").parse(render(report, CheckFormat.markdown))
    lines = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for line in lines for part in line} <= {"text", "strong_open", "strong_close"}
    shown = ["".join(part.content for part in line) for line in lines]
    assert len(shown) == 2 + 3 * len(report.findings) + 2 * len(report.bypasses)
    labels = {"error": "Fix", "warning": "Fix", "note": "Note"}
    assert all(printable(f"{labels[f.severity]}: {f.fix}").strip() in shown for f in report.findings)


@quick
@given(reports)
def test_formats_for_programs_parse_back(report):
    written = {format.name: render(report, format) for format in CheckFormat}
    total = len(report.findings) + len(report.bypasses)
    assert read_report(written["json"], "report.json") == report
    assert all(runner_commands(written[name]) == [] for name in ("json", "sarif", "junit"))

    rows = list(csv.DictReader(io.StringIO(written["csv"])))
    assert len(rows) == total
    assert not any(cell.startswith("=") for row in rows for cell in row.values())

    commands = runner_commands(written["github"])
    assert len(commands) == total
    assert [message.split("\n")[0] for level, _, message in commands if level == "error"] == [
        printable(finding.message) for finding in report.errors
    ]
    assert all(set(properties) <= {"file", "line", "col", "title"} for _, properties, _ in commands)

    (run,) = json.loads(written["sarif"])["runs"]
    assert (
        len({result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]}) == total
    )
    assert all(run["tool"]["driver"]["rules"][r["ruleIndex"]]["id"] == r["ruleId"] for r in run["results"])

    suites = ElementTree.fromstring(written["junit"].encode())
    failed = {case.get("name") for case in suites.iter("testcase") if case.find("failure") is not None}
    assert failed == {finding.source_id for finding in report.errors}
    assert (suites.get("tests"), suites.get("failures")) == ("3", str(len(failed)))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("db/a,b: 5%.sql", "app/db/a,b: 5%.sql"),
        ("../contracts/o.yml", "contracts/o.yml"),
        ("origin/main:contracts/o.yml", "app/contracts/o.yml"),
        ("postgresql://localhost/app", None),
        ("../../outside.sql", None),
    ],
)
def test_paths_are_from_the_repositorys_root(path, expected):
    report = replace(REPORT, findings=(replace(DROP, place=Place(path, 2)),), bypasses=())
    ((_, properties, _),) = runner_commands(render(report, CheckFormat.github))
    assert properties.get("file") == expected
    (result,) = json.loads(render(report, CheckFormat.sarif))["runs"][0]["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert (unquote(uri), " " in uri) == (expected or ".", False)


def test_a_fingerprint_outlives_a_moved_line_and_new_wording():
    def fingerprint(**changes):
        report = replace(REPORT, findings=(replace(DROP, **changes),), bypasses=())
        return json.loads(render(report, CheckFormat.sarif))["runs"][0]["results"][0]["partialFingerprints"]

    assert fingerprint() == fingerprint(place=Place("db/V3.sql", 9), message="3 days of notice are left")
    assert fingerprint() != fingerprint(column_name="tax")


def test_github_stays_within_its_limits(tmp_path, monkeypatch, capsys):
    summary = tmp_path / "summary.md"
    summary.write_text("earlier")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    warnings = [replace(DROP, place=NOWHERE, severity="warning", message="é" * 1900)] * 300
    print_report(replace(REPORT, findings=(*warnings, *[DROP] * 25)), CheckFormat.github, None)

    commands = runner_commands(capsys.readouterr().out)
    assert [level for level, _, _ in commands] == ["error"] * 10 + ["warning"] * 10
    assert commands[9][2] == "16 more errors in the log."
    assert "erasure order" in commands[10][2]
    assert commands[19][2] == "292 more warnings in the log."
    text = summary.read_text(encoding="utf-8")
    assert 1000 * 1024 < summary.stat().st_size < 1024 * 1024
    assert text.startswith("earlier\n\n**Seawall check**")
    assert (text.count("**Error "), "erasure order" in text) == (25, True)
    assert f"No room for {301 - text.count('**Warning ')} more findings" in text


def test_a_summary_that_cannot_be_written_is_only_a_warning(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path))
    print_report(REPORT, CheckFormat.github, None)
    assert "no step summary was written" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"report_version": 1', '"report_version": 2', "has version 2, and this Seawall reads version 1"),
        ('"report_version": 1', '"version": "2.1.0"', "not a check's report"),
        ('"passed": false,', '"passed": false', r"r.json:4:3: not JSON"),
        ('"severity": "error"', '"severity": "fatal"', r"in findings\[0\].severity, 'fatal' is not one of"),
        ('"bypasses"', '"other"', "'bypasses' is a required property"),
        ('at": "2026-03-02T09:00:00Z"', 'at": ""', "checked_at is '', which is no ISO 8601 time"),
        ('"passed": false', '"passed": ' + "[" * 200_000, "too deep"),
    ],
    ids=range(7),
)
def test_a_faulty_report_is_refused_with_its_cause(old, new, message):
    with pytest.raises(InputError, match=message):
        read_report(render(REPORT, CheckFormat.json).replace(old, new), "r.json")
