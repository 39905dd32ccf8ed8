"""Database URLs as SQLAlchemy, Django, Rails, Prisma and JDBC write them."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

_SCHEME = re.compile(r"(?:jdbc:)?([a-z][a-z0-9]+)(?:\+\w+)?:", re.IGNORECASE)
_SYSTEMS = {
    **dict.fromkeys(("postgres", "postgresql", "postgis", "pgsql", "psql"), "postgres"),
    **dict.fromkeys(("sqlite", "sqlite3", "spatialite", "duckdb", "file"), "file"),
}


class Address(NamedTuple):
    system: str | None
    """`postgres` or `file`. None for a system that cannot be read."""
    rest: str
    """What follows the scheme."""
    is_url: bool = True


def address_of(url: str) -> Address:
    url = url.strip()
    scheme = _SCHEME.match(url)
    if scheme and (scheme.group(1).lower() in _SYSTEMS or "//" in url or "@" in url):
        return Address(_SYSTEMS.get(scheme.group(1).lower()), url[scheme.end() :])
    return Address(None if re.search(r"://|\bpassword\s*=|:\S*@", url) else "file", url, is_url=False)


def file_candidates(address: Address, folder: Path = Path()) -> list[Path]:
    """`sqlite:///a/b.db` is relative to SQLAlchemy and Django, and absolute to Rails."""
    if not address.is_url:
        return [folder / Path(address.rest).expanduser()]
    text = unquote(address.rest.partition("?")[0]).removeprefix("//")
    is_ambiguous = address.rest.startswith("///")
    return [folder / text[1:], Path(text)] if is_ambiguous else [folder / text]


def relative_to(url: str, folder: Path) -> str:
    """For a URL in a config file, whose relative paths start at that file's folder."""
    address = address_of(url)
    if address.system != "file":
        return url
    candidates = file_candidates(address, folder)
    return str(next((path for path in candidates if path.is_file()), candidates[0]))
