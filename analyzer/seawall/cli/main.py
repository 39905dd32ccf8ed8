"""The `seawall` command. Command modules import slow libraries only when they need them."""

import atexit
import gc
import os
import sys

from seawall.cli.commands import build_app
from seawall.cli.output import tell
from seawall.core.errors import CouldNotCheck, SeawallError


def main() -> None:
    # Imports and rows make many objects and no cycles. Collecting at Python's usual rate only costs time.
    gc.set_threshold(100_000)
    # Nor is there any use in the collections that Python makes as it exits.
    atexit.register(gc.freeze)
    try:
        build_app(sys.argv[1:])(prog_name="seawall")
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
