"""`seawall notify`"""

from pathlib import Path

from seawall.cli.options import ProjectFlags
from seawall.core.errors import CouldNotCheck


def deliver(flags: ProjectFlags, config: Path | None, dry_run: bool) -> int:
    """Sends what is due, and returns the exit code. Bad input or an unreachable record raises."""
    raise CouldNotCheck("This version cannot deliver alerts yet.")
