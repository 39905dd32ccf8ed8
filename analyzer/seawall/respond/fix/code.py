"""A model's text as SQL: where its Jinja stands, and where it names a table."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from seawall.dbt_project.manifest import Node
from seawall.lineage.models import JINJA_EXPRESSION

_BLOCK = r"\{%-?\s*(?:set\s+\w+\s*-?%\}.*?endset|call\b.*?endcall)\s*-?%\}"
_JINJA = re.compile(rf"\{{#.*?#\}}|{_BLOCK}|\{{%.*?%\}}|{JINJA_EXPRESSION.pattern}", re.DOTALL)
_NOT_CODE = re.compile(r"""--[^\n]*|/\*.*?\*/|'[^']*'|("[^"]*")""", re.DOTALL)
_BEFORE_TABLE = re.compile(r"(?i)(?:(?<!delete )\bfrom|\bjoin|[,(])$")
_AFTER_TABLE = (
    "select|with|where|join|inner|left|right|full|cross|natural|asof|anti|semi|positional|on|using|group|order|having|"
    "limit|offset|fetch|qualify|window|union|intersect|except|minus|sample|tablesample|pivot|unpivot"
)
_ALIAS = re.compile(rf"""(?i)\s+(?!(?:{_AFTER_TABLE})\b)[^\W\d]|\s*["`]""")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Span(NamedTuple):
    start: int
    end: int


def edited(text: str, edits: Iterable[Edit]) -> str:
    for start, end, new in sorted(set(edits), reverse=True):
        text = text[:start] + new + text[end:]
    return text


def word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])", re.IGNORECASE)


def source_call(sources: Sequence[Node]) -> re.Pattern[str]:
    """A call that names one of these dbt sources, and pins no version. Group 1 is `seawall.` or `dbt.`."""
    calls = (
        rf"""(?:source_name\s*=\s*)?["']{re.escape(source["source_name"])}["']\s*,\s*"""
        rf"""(?:table_name\s*=\s*)?["']{re.escape(source["name"])}["']"""
        for source in sources
    )
    return re.compile(rf"(?<![\w.])(seawall\.|dbt\.)?source\s*\(\s*(?:{'|'.join(calls)})\s*,?\s*\)")


def written_name(node: Node) -> re.Pattern[str]:
    """A relation as SQL may spell it, from its schema on. Group 1 is its last part."""
    name = node.get("identifier") or node.get("alias") or node["name"]
    database, schema, table = (
        rf"""["`]?{re.escape(part or "")}["`]?""" for part in (node["database"], node["schema"], name)
    )
    names = rf"""(?<![\w."`])(?:{database}\.)?{schema}\.({table})(?![\w$"`])"""
    # A source may be a file, or a function that reads some.
    other = node.get("relation_name") or ""
    return re.compile(
        names if not other or re.fullmatch(names, other, re.I) else f"{re.escape(other)}()", re.I
    )


def table_alias(source: Node) -> str:
    """What a query calls the table if it gives it no alias, as dbt spells and quotes it."""
    found = written_name(source).fullmatch(source["relation_name"])
    return found[1] if found and found[1] else re.sub(r"\W", "_", source["name"])


class Code:
    """`masked` is as long as the text. In it, what Jinja would print is a name made of underscores."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tags = list(_JINJA.finditer(text))
        self.masked = edited(text, (Edit(*tag.span(), _mask(tag)) for tag in self.tags))
        self.bare = _NOT_CODE.sub(lambda found: found[1] or " " * len(found[0]), self.masked)
        """Without comments and strings as well."""

    @property
    def jinja(self) -> str:
        return " ".join(tag[0] for tag in self.tags if not tag[0].startswith("{#"))

    def spans_of(self, expression: re.Pattern[str]) -> list[Span]:
        """The tags that hold just this, and stand where SQL expects a table."""
        spans = (Span(*tag.span()) for tag in self.tags if tag[1] and expression.fullmatch(tag[1]))
        return [span for span in spans if self._is_table(span)]

    def tables(self, sources: Sequence[Node]) -> list[Span]:
        """Where it reads one of these, by a call or by the name written out."""
        written = (
            Span(*found.span()) for source in sources for found in written_name(source).finditer(self.bare)
        )
        return sorted({*self.spans_of(source_call(sources)), *filter(self._is_table, written)})

    def other_calls(self, sources: Sequence[Node]) -> list[re.Match[str]]:
        """The tags that do something else with one of these, such as hand it to a macro."""
        call = source_call(sources)
        tags = (tag for tag in self.tags if call.search(tag[0]) and not tag[0].startswith("{#"))
        return [
            tag
            for tag in tags
            if not (tag[1] and call.fullmatch(tag[1]))
            or (self.bare[tag.start()] != " " and not self._is_table(Span(*tag.span())))
        ]

    def has_alias(self, table: Span) -> bool:
        return bool(_ALIAS.match(self.bare, table.end))

    def _is_table(self, span: Span) -> bool:
        is_code = self.bare[span.start] != " "
        follows = _BEFORE_TABLE.search(" ".join(self.bare[: span.start].rsplit(None, 2)[-2:]))
        return is_code and bool(follows) and not self.bare.startswith(".", span.end)


def is_config(tag: re.Match[str]) -> bool:
    return bool(tag[1] and re.match(r"config\s*\(", tag[1]))


def _mask(tag: re.Match[str]) -> str:
    return (" " if tag[1] is None or is_config(tag) else "_") * len(tag[0])
