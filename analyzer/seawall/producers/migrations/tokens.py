"""The pieces of SQL text that decide where a statement ends, in each dialect."""

import re
from functools import cache

DIALECTS = ("postgres", "mysql", "sqlite", "snowflake", "duckdb")

_PLAIN_STRING = r"'[^']*'"
_ESCAPED_STRING = r"'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'"
_DOUBLE_QUOTED = r'"[^"]*"'
_BACKTICKED = r"`[^`]*`"
# The look-behind comes second so that the scan can skip ahead to a first character.
_E_STRING = rf"'(?<=[Ee]')(?<![\w$][Ee]'){_ESCAPED_STRING[1:]}"
_NOT_E_STRING = r"'(?:(?<![Ee]')|(?<=[\w$][Ee]'))[^']*'"
_TAGGED_DOLLARS = r"\$(?<![\w$]\$)(?:[^\W\d]\w*)?\$"

_QUOTED = {
    "postgres": [_E_STRING, _NOT_E_STRING, _DOUBLE_QUOTED],
    "duckdb": [_E_STRING, _NOT_E_STRING, _DOUBLE_QUOTED],
    "mysql": [_ESCAPED_STRING, _ESCAPED_STRING.replace("'", '"'), _BACKTICKED],
    "sqlite": [_PLAIN_STRING, _DOUBLE_QUOTED, _BACKTICKED, r"\[[^\]]*\]"],
    "snowflake": [_ESCAPED_STRING, _DOUBLE_QUOTED],
}
_LINE_COMMENT = {
    # To MySQL, `1--1` is a subtraction.
    "mysql": r"--(?:(?![^\s>-])|(?<![^\n]--))[^\n]*|\#[^\n]*",
    "snowflake": r"--[^\n]*|//(?<![:/]//)[^\n]*",
}
_DOLLARS = {"postgres": _TAGGED_DOLLARS, "duckdb": _TAGGED_DOLLARS, "snowflake": r"\$(?<![\w$]\$)\$"}
_COMMENT_EDGE = re.compile(r"/\*|\*/")


@cache
def token_pattern(dialect: str, delimiter: str = ";") -> re.Pattern[str]:
    """Each match's `lastgroup` says what it is. `unclosed` is a quote that nothing closes."""
    kinds = {
        "delimiter": re.escape(delimiter),
        "quoted": "|".join(_QUOTED[dialect]),
        "unclosed": "['\"`]" if dialect in ("mysql", "sqlite") else "['\"]",
        "line_comment": _LINE_COMMENT.get(dialect, r"--[^\n]*"),
        "block_comment": r"/\*",
        "dollars": _DOLLARS.get(dialect),
        "psql": r"\\[A-Za-z!.][^\n]*" if dialect == "postgres" else None,
    }
    tokens = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items() if pattern)
    return re.compile(rf"(?=[{re.escape(delimiter[0])}'\"`\[\-#/$\\])(?:{tokens})", re.DOTALL)


def block_comment_end(text: str, after_opening: int, dialect: str) -> int:
    """-1 if it is never closed."""
    if dialect not in ("postgres", "duckdb"):
        closing = text.find("*/", after_opening)
        return closing if closing < 0 else closing + 2
    depth = 1
    for edge in _COMMENT_EDGE.finditer(text, after_opening):
        depth += 1 if edge.group() == "/*" else -1
        if not depth:
            return edge.end()
    return -1


def bare_words(sql: str, dialect: str) -> str:
    """The text with its comments blanked, and a `?` for each string and quoted name."""
    kept, position = [], 0
    pattern = token_pattern(dialect)
    while token := pattern.search(sql, position):
        kind, end = token.lastgroup, token.end()
        if kind == "block_comment":
            end = block_comment_end(sql, end, dialect)
        elif kind == "dollars":
            closing = sql.find(token.group(), end)
            end = closing if closing < 0 else closing + len(token.group())
        stand_in = {"delimiter": ";", "quoted": "?", "dollars": "?"}.get(kind or "", " ")
        kept += [sql[position : token.start()], stand_in]
        position = end if end >= 0 else len(sql)
    return "".join(kept) + sql[position:]
