"""The comment that waives a statement or a file: `-- seawall: ignore <reason>`."""

import re
from collections.abc import Callable
from pathlib import PurePath

from seawall.core.errors import Place, UnreadableFile
from seawall.producers.migrations.ordering import CODE_SUFFIXES

_WAIVER = re.compile(
    r"(?:--|#|//|/\*|^[ \t*]*)[ \t]*seawall:[ \t]*ignore\b([^\n]*)", re.IGNORECASE | re.MULTILINE
)


def how_to_waive(place: Place) -> str:
    """Ends a sentence."""
    suffix = PurePath(place.path).suffix
    if suffix not in CODE_SUFFIXES:
        comment, key = "put `-- seawall: ignore REASON` above it", f"{place.path}:{place.line}"
    else:
        mark = "#" if suffix in (".py", ".rb", ".sh", ".bash", ".ps1", ".exs") else "//"
        comment, key = f"put `{mark} seawall: ignore REASON` in the file", place.path
    return f"{comment}. If the file must not change, list `{key}: REASON` under `waivers:` in seawall.yml."


def waiver_in(comment: str, place: Callable[[], Place]) -> str | None:
    found = _WAIVER.search(comment) if "seawall:" in comment.lower() else None
    if found is None:
        return None
    reason = found.group(1).partition("*/")[0].strip(" \t:-")
    if not reason:
        fix = "Say why it is safe, as in `seawall: ignore only adds an index`."
        raise UnreadableFile(place(), "this waiver gives no reason", fix)
    return reason
