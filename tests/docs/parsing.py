"""Checks a command against the real parser, without running it."""

import re
import shlex
from typing import Any

from seawall.cli.commands import COMMANDS, called_command
from seawall.cli.parsing import parser_of
from tests.support.checkout import ROOT


def find_command(words: list[str]) -> tuple[Any, list[str]]:
    """The command that the first words name, and its arguments. None for a page that only lists others."""
    if name := called_command(words):
        return parser_of(name), words[len(name.split()) :]
    assert all(word == "contract" or word.startswith("-") for word in words), f"there is no command {words}"
    return None, words


def flags_of(command: Any) -> set[str]:
    return {"--help", "-h"} | (
        {flag for p in command.params for flag in p.opts} if command else {"--version"}
    )


def every_flag() -> set[str]:
    return {flag for name in ("", *COMMANDS) for flag in flags_of(find_command(name.split())[0])}


def parse(line: str) -> None:
    """Each `seawall` and `make` command in a line of shell must be complete and valid."""
    for part in re.split(r"; | && | \|+ | > | &$", line):
        program, *words = shlex.split(re.sub(r"^(\w+=\S* )+", "", part)) or [""]
        if program == "seawall":
            command, arguments = find_command(words)
            if command:
                command.make_context("seawall", arguments)
        elif program == "make":
            _check_make_target(words)


def parse_mention(span: str) -> None:
    """Prose may leave out arguments, and write `[OPTIONAL]` or `this|that`. Only its names must exist."""
    program, *words = re.sub(r"[\[\]…]|\.\.\.|'[^']*'|\"[^\"]*\"", "", span).split() or [""]
    if program == "make":
        _check_make_target(words)
    elif program == "dbt":
        macros = "".join(file.read_text() for file in (ROOT / "macros").rglob("*.sql"))
        for name in re.findall(r"run-operation seawall\.(\w+)", span):
            assert f"macro {name}(" in macros, f"there is no macro `seawall.{name}`"
    elif program == "seawall":
        names = [word for word in words[:2] if not word.isupper()]
        for choice in names[-1].split("|") if names else []:
            command, _ = find_command([*names[:-1], choice])
            unknown = {word.partition("=")[0] for word in words if word.startswith("--")} - flags_of(command)
            assert not unknown, f"there is no flag {unknown}"


def _check_make_target(words: list[str]) -> None:
    assert not words or f"\n{words[0]}:" in (ROOT / "Makefile").read_text(), f"no make target `{words[0]}`"
