"""The `seawall` command. Command modules import slow libraries only when they need them."""

import atexit
import gc
import os
import sys

from seawall.cli.commands import build_app, called_command
from seawall.cli.output import tell
from seawall.core.errors import CouldNotCheck, SeawallError

INTERRUPTED = 130


def main() -> None:
    # Imports and rows make many objects and no cycles. Collecting at Python's usual rate only costs time.
    gc.set_threshold(100_000)
    # Nor is there any use in the collections that Python makes as it exits.
    atexit.register(gc.freeze)
    try:
        _run(sys.argv[1:])
    except (Exception, KeyboardInterrupt) as error:
        sys.exit(_exit_code_after_telling(error))


def _run(arguments: list[str]) -> None:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    if called_command(arguments) or arguments[:1] == ["--version"]:
        build_app(arguments)(arguments, prog_name="seawall")
    else:
        from seawall.cli.overview import answer

        sys.exit(answer(arguments))


def _exit_code_after_telling(error: BaseException) -> int:
    if _is_interrupt(error):
        return INTERRUPTED
    if isinstance(error, SeawallError):
        tell(f"Error: {error}")
        return error.exit_code
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        tell(f"Error: {place}{error.strerror or error}. Check the path, its permissions and the free space.")
    elif os.environ.get("SEAWALL_DEBUG"):
        raise error
    else:
        tell(
            f"Error: Seawall failed unexpectedly ({type(error).__name__}: {error}). "
            "Run it again with SEAWALL_DEBUG=1, and report the output as a bug."
        )
    return CouldNotCheck.exit_code


def _is_interrupt(error: BaseException | None) -> bool:
    """A driver, and a library that is still loading, turn Ctrl-C into an error of their own."""
    if isinstance(error, KeyboardInterrupt) or repr(error) == "RuntimeError('Query interrupted')":
        return True
    return error is not None and _is_interrupt(error.__context__)
