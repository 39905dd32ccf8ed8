"""Who ran a query, and which registered consumer that is."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from seawall.contracts.definitions import Consumer

UNKNOWN_USER = "unknown"
_TAG_KEYS = ("team", "app", "application", "service", "tool", "name", "dashboard", "job")
_RUN_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{16,}\b|\d{4}[\d:.T+-]*", re.I)
_LONGEST_TAG = 60


class Reader(NamedTuple):
    user: str
    """The role, where the log names no user."""
    application: str

    @property
    def name(self) -> str:
        return "/".join(filter(None, (self.user, self.application))) or UNKNOWN_USER


@lru_cache(maxsize=4096)
def application_of(tag: str) -> str:
    """The part of a tag that names a program, without what changes from run to run."""
    if tag.startswith("{"):
        try:
            said = {key.lower(): value for key, value in json.loads(tag).items()}
        except (ValueError, RecursionError):
            return ""
        tag = next((said[key] for key in _TAG_KEYS if isinstance(said.get(key), str)), "")
    return " ".join(_RUN_ID.sub("#", tag).split())[:_LONGEST_TAG]


class Directory:
    """A source's consumers, by each name that they go by."""

    def __init__(self, consumers: Sequence[Consumer]) -> None:
        by_identity = {name.casefold(): c for c in reversed(consumers) for name in c.identities}
        self._known = {consumer.name.casefold(): consumer for consumer in consumers} | by_identity

    def find(self, reader: Reader, role: str, tag: str) -> Consumer | None:
        """The most specific match wins: many teams may share a login, and many logins a role."""
        program = "dbt" if reader.application.startswith("dbt:") else ""
        names = (reader.name, tag, reader.application, reader.user, role, program)
        return next(filter(None, (self._known.get(name.casefold()) for name in names if name)), None)
