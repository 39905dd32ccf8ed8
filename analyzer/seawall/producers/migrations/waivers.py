"""The comment that waives a statement or a file: `-- seawall: ignore <reason>`."""

import re
from collections.abc import Callable

from seawall.core.problems import Place, UnreadableFile

_WAIVER = re.compile(
    r"(?:--|#|//|/\*|^[ \t*]*)[ \t]*seawall:[ \t]*ignore\b([^\n]*)", re.IGNORECASE | re.MULTILINE
)


def waiver_in(comment: str, place: Callable[[], Place]) -> str | None:
    found = _WAIVER.search(comment) if "seawall:" in comment.lower() else None
    if found is None:
        return None
    reason = found.group(1).partition("*/")[0].strip(" \t:-")
    if not reason:
        fix = "Say why it is safe, as in `seawall: ignore only adds an index`."
        raise UnreadableFile(place(), "this waiver gives no reason", fix)
    return reason
