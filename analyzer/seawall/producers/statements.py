"""One statement of a migration, between the code that finds it and the code that replays it."""

from typing import NamedTuple

from seawall.core.errors import Place


class Statement(NamedTuple):
    text: str
    """With no delimiter after it, and no comment before it."""
    place: Place
    waiver: str | None = None
    """The reason in a `-- seawall: ignore <reason>` comment just before it or on its lines."""
