"""What the page's script reads is JSON in which a repeated value is stored once."""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterable
from datetime import datetime, timezone
from typing import Any

LARGEST_PLAIN_BYTES = 4_000_000
_EPOCH = datetime.fromtimestamp(0, timezone.utc).replace(tzinfo=None)


class Shared:
    """Gives each distinct value a number, which is its place in `values`."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[type, Hashable], int] = {}

    def __call__(self, value: Hashable) -> int:
        # With its type, since True equals 1.
        return self._numbers.setdefault((type(value), value), len(self._numbers))

    def table(self, rows: Iterable[dict[str, Hashable]]) -> dict[str, list[int]]:
        """Each key once, with the number of its value in each row."""
        columns = defaultdict(list)
        for row in rows:
            for key, value in row.items():
                columns[key].append(self(value))
        return columns

    @property
    def values(self) -> list[Hashable]:
        return [value for _, value in self._numbers]


def seconds(at: datetime | None) -> int | None:
    return None if at is None else int((at - _EPOCH).total_seconds())


def without_blanks(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def to_script_json(payload: Any) -> str:
    """With no `<` in it, nothing that a user wrote can end the script element that holds it.

    A small report stays searchable as text. A large one becomes one string: the same JSON, deflated.
    """
    # A name from a broken file may hold half a surrogate pair, which UTF-8 cannot.
    content = json.dumps(payload, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")
    if len(content) > LARGEST_PLAIN_BYTES:
        return f'"{base64.b64encode(zlib.compress(content, level=3)).decode()}"'
    return content.decode().replace("<", "\\u003c")
