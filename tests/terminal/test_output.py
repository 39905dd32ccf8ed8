import csv
import io
import json
import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from seawall.core.phrases import duration, printable
from seawall.terminal.document import Command, Heading, Line, Table, to_markdown, to_terminal
from seawall.terminal.options import ProjectFlags
from seawall.terminal.output import to_csv, to_json

QUICK = settings(derandomize=True, max_examples=150, deadline=None, database=None)
PIECES = [*"a1 _*`[]()<>|\\#-+=.!~&;$@'\"\n\r\t\x1b\x9b\u202eé", "[red]", "&lt;", ":smile:", "<b>", "1. "]
TEXT = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


@QUICK
@given(TEXT)
def test_text_stays_text_in_markdown(text):
    blocks = [Line(text), Line(text, 1), Table(["name"], [[text]]), Command("Next", f"seawall {text}!")]
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(to_markdown(blocks))
    inline = [[(part.type, part.content) for part in token.children] for token in tokens if token.children]
    plain = [("text", printable(text).strip())]
    command = [("text", "Next: "), ("code_inline", f"seawall {printable(text)}!")]
    assert inline == [plain, plain, [("text", "name")], plain, command]


def test_markdown_leaves_ordinary_names_alone():
    assert (
        to_markdown([Line("billing.line_items (#billing-eng)", 1)]) == "- billing.line_items (#billing-eng)\n"
    )


@QUICK
@given(TEXT)
def test_text_stays_text_in_a_terminal(text):
    shown = to_terminal([Heading(text), Line(text, 1), Table(["name"], [[text]]), Command("Next", text)])
    shown = re.sub(r"\x1b\[[\d;]+m", "", shown)
    assert shown.replace("\n", "").isprintable()
    assert shown.count(printable(text).strip()) >= 4


@QUICK
@given(TEXT)
def test_no_csv_cell_is_a_formula_and_json_is_exact(text):
    _, (cell, number) = csv.reader(io.StringIO(to_csv(["name", "number"], [[text, -1]])))
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert cell in (printable(text), "'" + printable(text))
    assert number == "-1"
    assert json.loads(to_json({"name": text})) == {"name": text}


@QUICK
@given(TEXT)
def test_a_suggested_command_keeps_its_subject_and_the_users_flags(subject):
    command = shlex.split(
        ProjectFlags(project_dir=Path("my shop"), target="prod").command("ack", subject=subject)
    )
    flags = ["--project-dir", "my shop", "--target", "prod"]
    assert command[2:] == ([*flags, "--", subject] if subject.startswith("-") else [subject, *flags])


@pytest.mark.parametrize(
    ("minutes", "text"),
    [(None, "-"), (0.5, "30s"), (59.6, "1h"), (135, "2h 15m"), (1440, "1d"), (3065, "2d 3h")],
)
def test_duration(minutes, text):
    assert duration(minutes) == text


def test_version_and_a_closed_pipe():
    command = [sys.executable, "-m", "seawall", "--version"]
    assert subprocess.check_output(command, text=True) == f"seawall {version('dbt-seawall')}\n"

    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_narrow_table_breaks_as_few_names_as_it_can(monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    rows = [[f"billing.invoices_{n}", "billing-platform", "contracts/billing/invoices.yml"] for n in range(3)]
    shown = to_terminal([Table(["Source", "Owner", "File"], rows, wrapping=["File"])])
    assert (shown.count("billing.invoices_"), shown.count("billing-platform")) == (3, 3)
    assert max(map(len, shown.splitlines())) <= 60
