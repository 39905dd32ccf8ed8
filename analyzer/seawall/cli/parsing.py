"""A command's function as typer's parser, with its help page."""

import inspect
import re
import textwrap
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

from seawall.cli.commands import COMMANDS, commands_of
from seawall.core.errors import InputError, did_you_mean
from seawall.terminal.options import ProjectFlags

# Typer does not export this class, and its releases keep it in different packages.
_UsageError: Any = typer.BadParameter.__base__
_PLAINER_WORDS = {
    "Value error, ": "",
    "Input should be": "it must be",
    "a valid integer, unable to parse string as an integer": "a whole number",
    "greater than or equal to": "at least",
    "less than or equal to": "at most",
}


def parser_of(name: str) -> Any:
    """Only this command's module is imported."""
    module, _, function = COMMANDS[name].rpartition(".")
    command = getattr(import_module(f"seawall.{module}"), function)
    description, examples = split_examples(command)
    # A paragraph that starts with a backspace keeps its lines.
    epilog = ["\b\nExamples:\n" + textwrap.indent("\n".join(examples), "  ")]
    if verbs := [f"  {verb:8} {entry.summary}" for verb, entry in commands_of(name).items()]:
        epilog.append("\n".join(["\b\nCommands:", *verbs]))
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(
        cls=_Command,
        help=description,
        epilog="\n\n".join(epilog),
        context_settings={"help_option_names": ["-h", "--help"]},
    )(_with_groups_spread(command))
    return typer.main.get_command(app)


def split_examples(command: Callable[..., None]) -> tuple[str, list[str]]:
    """A command's docstring ends in lines that start with `Example: `. A backslash continues one."""
    description, *examples = map(str.strip, re.split(r"(?m)^Example: ", inspect.getdoc(command) or ""))
    return description, examples


def row_of(parameter: Any, ctx: Any) -> tuple[str, str]:
    """An argument or a flag, and what it means."""
    name, default = parameter.get_help_record(ctx)[0], getattr(parameter.default, "value", parameter.default)
    is_unsaid = default and "default" not in parameter.help
    meaning = parameter.help + (f" By default {default}." if is_unsaid else "")
    if parameter.param_type_name == "argument":
        return parameter.metavar, meaning
    return name, meaning + " Required." * parameter.required


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Bad usage is one error, like any other bad input."""
        try:
            return super().parse_args(ctx, args)
        except _UsageError as error:
            cause = " ".join(error.format_message().split()).rstrip(".") + "."
            if hasattr(error, "possibilities"):
                # Without their dashes, which would make any two flags look alike.
                known = [flag[2:] for each in self.params for flag in each.opts if flag.startswith("--")]
                nearest = did_you_mean(error.option_name.lstrip("-"), known).replace(" '", " '--")
                cause = f"There is no option {error.option_name}.{nearest}"
            for written, plainer in _PLAINER_WORDS.items():
                cause = cause.replace(written, plainer)
            raise InputError(f"{cause} See `{ctx.command_path} --help`.") from None

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Typer's own rows would add each type and range."""
        with formatter.section("Options"):
            formatter.write_dl(
                [row_of(each, ctx) for each in self.get_params(ctx) if not getattr(each, "hidden", False)],
                col_max=24,
            )

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Typer's releases each mark a required argument in their own way."""
        params: list[Any] = self.params
        arguments = (each for each in params if each.param_type_name == "argument")
        return [*(each.metavar if each.required else f"[{each.metavar}]" for each in arguments), "[OPTIONS]"]


def _with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer needs it: each dataclass among its parameters is replaced by its fields."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, type[Any]] = {}
    for name, parameter in inspect.signature(command, eval_str=True).parameters.items():
        parameter = parameter.replace(kind=parameter.KEYWORD_ONLY)
        if is_dataclass(parameter.annotation) and isinstance(parameter.annotation, type):
            groups[name] = parameter.annotation
            parameters += [
                parameter.replace(name=field.name, annotation=field.type, default=field.default)
                for field in fields(parameter.annotation)
            ]
        else:
            parameters.append(parameter)

    def spread(**values: Any) -> None:
        gathered = {
            name: group(**{field.name: values.pop(field.name) for field in fields(group)})
            for name, group in groups.items()
        }
        for name, flags in gathered.items():
            if isinstance(flags, ProjectFlags):
                gathered[name] = flags.with_default_target()
        command(**values, **gathered)

    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(spread)["__signature__"] = inspect.Signature(parameters)
    return spread
