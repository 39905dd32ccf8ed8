"""The places where a DuckDB query reads files, found as `macros/catalog/file_scans.sql` finds them."""

import re
from typing import NamedTuple

_PATH = "'(?:[^']|'')*'"
_PATHS = rf"{_PATH}(?:\s*,\s*{_PATH})*"
_NESTED = "(?:'[^']*'|[^()']|[(]" * 4 + "(?:'[^']*'|[^()'])*" + "[)])*" * 4
_CALL = re.compile(
    r"(?i)\b((?:parquet_scan|read_(?:parquet|csv|json|ndjson)(?:_auto)?)\s*[(]\s*)"
    rf"({_PATH}|\[\s*{_PATHS}[\s,]*\]|(?:main[.])?list_value[(]{_PATHS}[)])(\s*(?:,{_NESTED})?[)])"
)
_BARE = re.compile(
    r"""(?i)\b(?:from|join) ((['"])([^'"]*[.](parquet|[ct]sv|jsonl?|ndjson)(?:[.]gz|[.]zst)?)\2)"""
)


class Scan(NamedTuple):
    text: str
    patterns: tuple[str, ...]
    is_parquet: bool
    before: str = ""
    after: str = ""
    """A scan of one file reads `before`, its path, `after`."""

    def guesses(self, file_name: str, column: str) -> bool:
        """Whether DuckDB takes the column's type from its values, as in CSV, JSON and hive folders."""
        return not self.is_parquet or f"/{column}=" in "/" + file_name.replace("\\", "/")


def file_scans(query: str) -> list[Scan]:
    """Not a single Parquet file, nor a URL with parameters, which may hold a key."""
    scans = []
    for before, written, after in _CALL.findall(query):
        patterns = tuple(text[1:-1].replace("''", "'") for text in re.findall(_PATH, written))
        scans.append(Scan(before + written + after, patterns, "parquet" in before.lower(), before, after))
    scans += (Scan(text, (path,), kind.lower() == "parquet") for text, _, path, kind in _BARE.findall(query))
    return [
        scan
        for scan in dict.fromkeys(scans)
        if not re.search(r"://.*[?]\w+=", scan.text)
        and not (scan.is_parquet and re.match(r"[^*?\[,]*[.]parquet$", ",".join(scan.patterns)))
    ]


def view_query(definition: str) -> str:
    return re.sub(r'^CREATE (?:TEMP )?VIEW (?:"[^"]*"|[^ "])+ AS |;\s*$', "", definition)
