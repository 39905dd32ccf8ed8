"""`seawall report`"""

from pathlib import Path
from typing import Annotated

from seawall.core.clock import utc_now
from seawall.core.errors import InputError
from seawall.core.files import write_files
from seawall.core.phrases import counted
from seawall.record.violations_command import tell_what_went_unchecked
from seawall.terminal.options import ProjectFlags, option, switch
from seawall.terminal.output import emit_file, tell
from seawall.terminal.progress import working
from seawall.web.report.reading import OLDER_EVENTS, Report, read_report

REPORT_FILE = Path("seawall-report.html")
_STANDARD_OUTPUT = Path("-")


def report(
    out: Annotated[
        Path, option("FILE", "Where to write it; - prints it.", "--out", "--output", "-o")
    ] = REPORT_FILE,
    limit: Annotated[
        int,
        option("N", "Show at most N resolved events from before the last week; 0 for all.", min=0, max=10**9),
    ] = OLDER_EVENTS,
    opens: Annotated[bool, switch("--open", "Also open it in your browser.")] = False,
    *,
    flags: ProjectFlags,
) -> None:
    """Write the dashboard and the contract catalog as one HTML file.

    The file works offline and on any static host. Impact graphs come from dbt's last manifest.

    Example: seawall report --open
    Example: seawall report --target prod --out public/index.html
    """
    out, now = out.expanduser(), utc_now()
    _check_destination(out, opens)
    with flags.open_record() as record:
        content = read_report(record, now, limit or None)
    write_report(content, out)
    tell_what_went_unchecked(content.digest.contracts, problem_label="Warning")
    if content.events_left_out:
        tell(f"Note: {counted(content.events_left_out, 'older event')} left out. --limit 0 keeps them all.")
    if out == _STANDARD_OUTPUT:
        return
    counts = f"{counted(len(content.digest.sources), 'source')} and {counted(len(content.events), 'event')}"
    tell(f"Wrote {out}, with {counts}.")
    if opens:
        import webbrowser

        if not webbrowser.open(out.resolve().as_uri()):
            tell("No browser was found. Open the file in one yourself.")


def write_report(content: Report, out: Path) -> None:
    from seawall.web.report.page import render_report

    with working("Drawing the report"):
        page = render_report(content, warn=lambda problem: tell(f"Warning: {problem}"))
    if out == _STANDARD_OUTPUT:
        emit_file(page)
    else:
        write_files({out: page})


def _check_destination(out: Path, opens: bool) -> None:
    if out == _STANDARD_OUTPUT:
        if opens:
            raise InputError("--open needs a file, and --out - prints the page. Leave one of them out.")
    elif out.is_dir():
        raise InputError(f"--out is the folder {out}. Name a file, such as {out / 'index.html'}.")
    elif out.exists() and not out.is_file():
        raise InputError(f"--out is {out}, which is no plain file. To print the page, pass --out -.")
    elif out.exists() and out.stat().st_size and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"--out would overwrite {out}, which is no HTML file. Give a name that ends in .html."
        )
