"""One command's help page, and what it says of bad usage."""

import re
from enum import Enum
from typing import Any

import typer
from typer.core import TyperCommand

from seawall.cli.commands import SUBCOMMAND_JOBS
from seawall.core.errors import InputError, did_you_mean

# Typer does not export this class, and its releases keep it in different packages.
_UsageError: Any = typer.BadParameter.__base__
_SECTIONS = {
    "Output": ("--format", "--limit", "--out"),
    "dbt project": ("--contracts", "--project-dir", "--profiles-dir", "--profile", "--target"),
}
_PLAINER_WORDS = {
    "Value error, ": "",
    "Input should be": "it must be",
    "a valid integer, unable to parse string as an integer": "a whole number",
    "greater than or equal to": "at least",
    "less than or equal to": "at most",
}
_EXAMPLE = re.compile(r"^Example: ", re.MULTILINE)


def split_examples(docstring: str) -> tuple[str, list[str]]:
    """A command's docstring ends in lines that start with `Example: `. A backslash continues one."""
    description, *examples = (part.strip() for part in _EXAMPLE.split(docstring))
    return description, examples


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except _UsageError as error:
            raise InputError(f"{self._cause(error)} See `{ctx.command_path} --help`.") from None

    def _cause(self, error: Any) -> str:
        if hasattr(error, "possibilities"):
            known = [flag for option in self._shown("option") for flag in option.opts]
            # Without their dashes, which would make any two flags look alike.
            nearest = did_you_mean(error.option_name.lstrip("-"), [f[2:] for f in known if f[1] == "-"])
            return f"There is no option {error.option_name}." + nearest.replace(" '", " '--")
        message = " ".join(error.format_message().split()).rstrip(".") + "."
        for written, plainer in _PLAINER_WORDS.items():
            message = message.replace(written, plainer)
        return message

    def format_help(self, ctx: Any, formatter: Any) -> None:
        description, examples = split_examples(self.help or "")
        arguments, options = self._shown("argument"), self._shown("option")
        formatter.write_usage(ctx.command_path, " ".join([*map(_argument_name, arguments), "[OPTIONS]"]))
        formatter.write_paragraph()
        formatter.write_text(description)
        with formatter.section("Examples" if len(examples) > 1 else "Example"):
            formatter.write("".join(f"  {line}\n" for example in examples for line in example.split("\n")))

        jobs = SUBCOMMAND_JOBS.get(self.name or "", {})
        sections: dict[str, list[tuple[str, str]]] = {
            "Commands": [(entry.name, entry.summary) for entries in jobs.values() for entry in entries],
            "Arguments": [(_argument_name(argument), _meaning(argument)) for argument in arguments],
        }
        panels = filter(None, (option.rich_help_panel for option in options))
        sections |= {title: [] for title in ("Options", *panels, *_SECTIONS)}
        for option in options:
            names, _ = option.get_help_record(ctx)
            sections[_section(option)].append((names, _meaning(option)))
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=24)

    def _shown(self, kind: str) -> list[Any]:
        parameters: list[Any] = self.params
        return [each for each in parameters if each.param_type_name == kind and not each.hidden]


def _argument_name(argument: Any) -> str:
    name: str = argument.metavar or argument.name.upper()
    return name if argument.required or name.startswith("[") else f"[{name}]"


def _section(option: Any) -> str:
    shared = (title for title, flags in _SECTIONS.items() if set(flags) & set(option.opts))
    return next(shared, option.rich_help_panel or "Options")


def _meaning(parameter: Any) -> str:
    text: str = parameter.help or ""
    default = parameter.default
    if parameter.required and parameter.param_type_name == "option":
        return f"{text} Required."
    if not default or parameter.required or "default" in text:
        return text
    return f"{text} By default {default.value if isinstance(default, Enum) else default}."
