"""Every command has a page with an example, and a flag means the same wherever it stands."""

import re
import shlex
import subprocess
import sys
from collections import defaultdict
from functools import cache
from unittest.mock import Mock

import pytest

from scripts import generate_command_reference
from seawall.cli import parsing
from seawall.cli.commands import COMMANDS, called_command
from seawall.cli.main import main

# What these force, name or choose from depends on the command.
OWN_MEANING = {"--force", "--version", "--out", "--config", "--status", "--to", "--sunset"}
PROJECT_FLAGS = {"--project-dir", "--profiles-dir", "--profile", "--target", "-t"}
parser_of = cache(parsing.parser_of)


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setenv("COLUMNS", "80")
        monkeypatch.setattr(sys, "argv", ["seawall", *arguments])
        with pytest.raises(SystemExit) as exited:
            main()
        return exited.value.code, *capsys.readouterr()

    return run


def options_of(name):
    return [each for each in parser_of(name).params if each.param_type_name == "option"]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_listed_and_its_examples_parse(run, name):
    *group, verb = name.split()
    assert re.search(rf"  {verb}  +[A-Z]", run(*group, "--help")[1])
    code, page, messages = run(*name.split(), "-h")
    assert (code, messages) == (0, "")
    assert max(map(len, page.splitlines())) <= 80
    assert all(flag in page for option in options_of(name) if not option.hidden for flag in option.opts)

    called = []
    for example in re.findall(r"(?m)^    (.*seawall (?:.*\\\n)*.*)", page.partition("Examples:")[2]):
        words = shlex.split(example.replace("\\\n", " ").partition("seawall ")[2].partition(" | ")[0])
        called.append(called_command(words))
        parser_of(called[-1]).make_context("seawall", words[len(called[-1].split()) :])
    assert name in called


def test_help_says_what_is_required(run):
    assert run("gates", "promote", "-h")[1].startswith(
        "Usage: seawall gates promote SOURCE [GATE...] [OPTIONS]"
    )
    assert "that agrees. Required." in run("contract", "sign-off", "-h")[1]


def test_a_flag_has_the_same_spellings_and_help_everywhere():
    spellings, meanings = defaultdict(set), defaultdict(set)
    for name in COMMANDS:
        for option in options_of(name):
            for flag in option.opts:
                spellings[flag].add(frozenset(option.opts))
            if not option.hidden and not OWN_MEANING & set(option.opts):
                meanings[option.opts[0]].add((option.metavar, re.split(r"[.;](?: |$)", option.help)[0]))
    assert {flag: found for flag, found in spellings.items() if len(found) > 1} == {}
    for flag, found in meanings.items():
        # A command may say more of a flag, but it starts with the shared words.
        metavar, shared = min(found, key=lambda meaning: len(meaning[1]))
        assert {(each, text[: len(shared)]) for each, text in found} == {(metavar, shared)}, flag


def test_the_project_flags_and_the_four_formats_go_together():
    without_project = set()
    for name in COMMANDS:
        flags = {flag for option in options_of(name) for flag in option.opts}
        if not flags >= PROJECT_FLAGS:
            without_project.add(name)
        for format in ("table", "JSON", "markdown", "csv") if "--format" in flags else ():
            subjects = ["x" for p in parser_of(name).params if p.required]
            parser_of(name).make_context("seawall", [*subjects, "-f", format])
    assert without_project == {"demo", "runbook", "check"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("digets", "`seawall` has no command 'digets'. Did you mean 'digest'? See `seawall --help`."),
        ("lint", "`seawall` has no command 'lint'. Did you mean 'seawall contract lint'? See"),
        ("contract lnt", "`seawall contract` has no command 'lnt'. Did you mean 'lint'? See"),
        ("--target=prod status", "The command comes first: seawall COMMAND --target. See"),
        ("events --fromat x", "There is no option --fromat. Did you mean '--format'? See `seawall events"),
        ("contract log", "Missing argument 'SOURCE'. See `seawall contract log --help`."),
        ("events --days 0", "Invalid value for '--days': it must be at least 1. See"),
        ("contract list --tier 4", "--tiers is '4', but the tiers are 1, 2 and 3."),
    ],
)
def test_bad_usage_is_one_error(run, line, message):
    code, result, messages = run(*line.split())
    assert (code, result, messages.count("\n")) == (2, "", 1)
    assert messages.startswith(f"Error: {message}")


def test_no_command_is_bad_usage_and_help_is_not(run):
    code, page, _ = run("help")
    assert code == 0
    assert max(map(len, page.splitlines() + run("help", "contract")[1].splitlines())) <= 80
    assert run() == (2, "", page)


def test_the_top_page_imports_no_command():
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "from seawall.cli.main import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=True
    )
    modules = set(done.stderr.split())
    assert "seawall.cli.commands" in modules
    assert not modules & {"typer", "rich", "seawall.terminal.options"}


@pytest.mark.parametrize("interrupt", [KeyboardInterrupt(), RuntimeError("Query interrupted")])
def test_ctrl_c_ends_quietly(run, monkeypatch, interrupt):
    monkeypatch.setattr("seawall.terminal.options.load_target", Mock(side_effect=interrupt))
    assert run("status") == (130, "", "")


def test_the_reference_is_what_the_commands_say():
    assert generate_command_reference.PAGE.read_text() == generate_command_reference.render()


def test_the_daily_five_come_first(run):
    listed = re.findall(r"(?m)^.{13}([a-z-]+)  +[A-Z]", run("--help")[1])
    assert listed[:5] == ["digest", "status", "events", "ack", "resolve"]
