"""A query without its literals and comments, so that its repeats look alike and are parsed once."""

import json
import re
from functools import lru_cache
from typing import NamedTuple

_PLAIN_STRING = r"'[^']*(?:''[^']*)*(?:'|\Z)"
_ESCAPED_STRING = r"'[^'\\]*(?:(?:\\.|'')[^'\\]*)*(?:'|\\?\Z)"
_SHARED = (
    r'"[^"]*"|--[^\n]*|/\*.*?(?:\*/|\Z)|(?<![\w$])\$(?P<tag>[A-Za-z_]\w*|)\$.*?(?:\$(?P=tag)\$|\Z)'
    r"|(?<![\w$])\d+(?:\.\d*)?(?:[eE][-+]?\d+)?\b"
)
# The lookahead lets the search pass quickly over the characters that start no token.
_POSTGRES_TOKEN = re.compile(
    rf"(?=[\"'$/\d-])(?:(?<=\b[eE]){_ESCAPED_STRING}|{_PLAIN_STRING}|(?<!\w)\$\d+|{_SHARED})", re.DOTALL
)
_SNOWFLAKE_TOKEN = re.compile(rf"(?=[\"'$/\d-])(?:{_ESCAPED_STRING}|(?<!:)//[^\n]*|{_SHARED})", re.DOTALL)
_NAME_IN_STRING = re.compile(r"\b(?:identifier|table)\s*\(\s*'([\w$.\" ]+)'\s*\)", re.IGNORECASE)
_VALUE = r"(?:-?0|'0'|null)"
_LIST = re.compile(rf"\b(in|values) ?\( ?({_VALUE})(?: ?, ?{_VALUE})* ?\)(?: ?, ?\([-0', nul]*\))*")
_DBT_COMMENT = re.compile(r'/\*\s*(\{[^{}]*"app":\s*"dbt".*?\})\s*\*/', re.DOTALL)
# Gate scans run in a model's hook and carry that model's comment, so only their aliases tell them apart.
_OWN_QUERY = re.compile(
    r"\bas seawall_(?:\d+|rule)\b|\bseawall_log_|seawall_broken <> '0' ?\) as bad_rows"
    r"|^select count\(\*\) as found from |as seconds from .*\) as times where seconds <"
)


class DbtOrigin(NamedTuple):
    project: str
    node: str


def shape_of(text: str, dialect: str) -> str:
    """Still valid SQL, in lower case."""
    if dialect == "snowflake":
        text = _SNOWFLAKE_TOKEN.sub(_stand_in, _NAME_IN_STRING.sub(r"\1", text))
    else:
        text = _POSTGRES_TOKEN.sub(_stand_in, text)
    shape = " ".join(text.lower().split())
    return _LIST.sub(r"\1 (0)", shape) if "in" in shape and "(" in shape else shape


def _stand_in(token: re.Match[str]) -> str:
    first = token[0][0]
    return token[0] if first == '"' else "'0'" if first in "'$" else " " if first in "-/" else "0"


def is_seawalls(shape: str) -> bool:
    return _OWN_QUERY.search(shape) is not None


def dbt_origin(text: str) -> DbtOrigin | None:
    """From dbt's query comment, which leads the query on Postgres and ends it on Snowflake."""
    comment = _DBT_COMMENT.search(text) if '"dbt"' in text else None
    return _read_comment(comment[1]) if comment else None


@lru_cache(maxsize=4096)
def _read_comment(comment: str) -> DbtOrigin:
    try:
        said = json.loads(comment)
    except (ValueError, RecursionError):
        return DbtOrigin("", "")
    parts = str(said.get("node_id") or "").split(".")
    if len(parts) < 3:
        return DbtOrigin(str(said.get("project_name") or said.get("profile_name") or ""), "")
    return DbtOrigin(parts[1], parts[2] if parts[0] == "model" else f"{parts[0]} {parts[2]}")
