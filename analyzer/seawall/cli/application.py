"""The typer app around a command."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated

import typer

from seawall.cli.command_page import Command
from seawall.cli.flag_groups import with_groups_spread
from seawall.cli.output import emit


def app_with(commands: Mapping[str, Callable[..., None]], groups: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_global_options,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    parents = {"": app}
    for group in groups:
        parents[group] = typer.Typer(rich_markup_mode=None)
        app.add_typer(parents[group], name=group)
    for name, command in commands.items():
        group, _, verb = name.rpartition(" ")
        parents[group].command(verb, cls=Command)(with_groups_spread(command))
    return app


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        emit(f"seawall {version('dbt-seawall')}\n")
        raise typer.Exit


def _global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True)] = False,
) -> None:
    pass
