"""The demo from start to finish."""

import tempfile
from pathlib import Path

from seawall.core.dbt_requirement import require_dbt
from seawall.demo.folder import changed_files, claim, install
from seawall.demo.week import Report, play_week


def run_demo(folder: Path, pinned_now: str | None, report: Report, *, force: bool) -> list[str]:
    """Plays the week into `folder`, or else returns the files in which that would undo the user's changes."""
    dbt2 = require_dbt("The demo runs dbt on DuckDB", "duckdb", "dbt")
    claim(folder)
    if (changed := changed_files(folder)) and not force:
        return changed
    # Played elsewhere, so that a failure or an interruption leaves the folder as it was.
    with tempfile.TemporaryDirectory(prefix="seawall-demo-") as scratch:
        play_week(Path(scratch), pinned_now, report, dbt2)
        install(Path(scratch), folder, overwrite=force)
    return []
