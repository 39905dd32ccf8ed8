"""The `seawall` command. Command modules import slow libraries only when they need them."""

import atexit
import gc
import os
import sys

from seawall.cli.commands import COMMANDS, PAGES, called_command, commands_of, listing
from seawall.core.errors import CouldNotCheck, InputError, SeawallError, did_you_mean
from seawall.terminal.output import emit, tell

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
    if name := called_command(arguments):
        from seawall.cli.parsing import parser_of

        parser_of(name).main(arguments[len(name.split()) :], prog_name=f"seawall {name}")
    group = arguments.pop(0) if arguments[:1] == ["contract"] else ""
    program, page = f"seawall {group}".strip(), PAGES[group].format(commands=listing(group))
    match arguments:
        case []:
            tell(page.rstrip())
            sys.exit(InputError.exit_code)
        case ["-h" | "--help", *_]:
            emit(page)
        case ["--version", *_] if not group:
            from importlib.metadata import version

            emit(f"seawall {version('dbt-seawall')}\n")
        case [flag, *_] if flag.startswith("-"):
            flag = flag.partition("=")[0]
            raise InputError(f"The command comes first: {program} COMMAND {flag}. See `{program} --help`.")
        case [word, *_]:
            # The right word in the wrong group, as in `seawall lint`, goes before a near spelling.
            elsewhere = (f" Did you mean 'seawall {name}'?" for name in COMMANDS if name.split()[-1] == word)
            guess = next(elsewhere, None) or did_you_mean(word, commands_of(group))
            raise InputError(f"`{program}` has no command '{word}'.{guess} See `{program} --help`.")
    sys.exit(0)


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
