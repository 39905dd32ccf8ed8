"""The `seawall` command. Command modules import slow libraries only when they need them."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from seawall.cli.demo_command import demo
from seawall.cli.digest_command import digest
from seawall.cli.events_command import events
from seawall.cli.output import emit, tell
from seawall.cli.prune_command import prune
from seawall.cli.respond_commands import ack, resolve
from seawall.cli.status_command import status
from seawall.cli.violations_command import violations
from seawall.core.errors import CouldNotCheck, SeawallError

app = typer.Typer(
    help="Read and respond to the schema drift that Seawall's dbt package records.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo)
app.command()(digest)
app.command()(violations)
app.command()(status)
app.command()(events)
app.command()(ack)
app.command()(resolve)
app.command()(prune)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        emit(f"seawall {version('dbt-seawall')}\n")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Imports and rows make many objects and no cycles. Collecting at Python's usual rate only costs time.
    gc.set_threshold(100_000)
    # Nor is there any use in the collections that Python makes as it exits.
    atexit.register(gc.freeze)
    try:
        app(prog_name="seawall")
    except SeawallError as error:
        tell(f"Error: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        tell(f"Error: {place}{error.strerror or error}. Check the path, its permissions and the free space.")
        sys.exit(CouldNotCheck.exit_code)
    except Exception as error:
        if os.environ.get("SEAWALL_DEBUG"):
            raise
        tell(
            f"Error: Seawall failed unexpectedly ({type(error).__name__}: {error}). "
            "Run it again with SEAWALL_DEBUG=1, and report the output as a bug."
        )
        sys.exit(CouldNotCheck.exit_code)
