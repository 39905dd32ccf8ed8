"""Writing to the two streams, and the formats that programs read."""

import csv
import io
import json
import os
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, TextIO

from seawall.core.phrases import printable
from seawall.terminal.progress import progress_erased

_FORMULA_STARTS = ("=", "+", "-", "@")


def emit(text: str) -> None:
    """Print a result."""
    _write(sys.stdout, text)


def emit_lines(*lines: str) -> None:
    """Print a result that holds other people's text."""
    emit("".join(printable(line) + "\n" for line in lines))


def emit_file(text: str) -> None:
    """Print a file's content. It is UTF-8 in any locale, as escapes would change what it says."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    emit(text)


def tell(message: str) -> None:
    """Print a message that is no part of the result."""
    _write(sys.stderr, "\n".join(map(printable, message.split("\n"))) + "\n")


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    try:
        with progress_erased():
            stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
            stream.flush()
    except BrokenPipeError:
        # The reader has seen enough. The command goes on, so that its exit code stays true.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def to_json(result: dict[str, Any] | Sequence[Any]) -> str:
    """One row to a line: quick to write, and easy to grep."""
    encode = json.JSONEncoder(default=_iso_time).encode

    def laid_out(value: Any, indent: str) -> str:
        if isinstance(value, list) and value and hasattr(value[0], "_asdict"):
            return "[\n" + ",\n".join(f"{indent}  {encode(row._asdict())}" for row in value) + f"\n{indent}]"
        return encode(value._asdict() if hasattr(value, "_asdict") else value)

    if isinstance(result, dict):
        keys = (f"  {encode(key)}: {laid_out(value, '  ')}" for key, value in result.items())
        return "{\n" + ",\n".join(keys) + "\n}\n"
    return laid_out(list(result), "") + "\n"


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return _iso_time(value)
    if isinstance(value, list | tuple):
        value = "; ".join(value)
    if not isinstance(value, str):
        return value
    # A spreadsheet would run such a cell as a formula.
    return ("'" if value.lstrip().startswith(_FORMULA_STARTS) else "") + printable(value)


def _iso_time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds") + "Z"
