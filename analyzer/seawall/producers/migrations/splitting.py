"""Cuts one file of SQL into statements, where the database's own client would."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cache

from seawall.core.errors import Place, UnreadableFile
from seawall.producers.replay.cursor import Statement

_NOT_SPACE = re.compile(r"\S")
_BREAK = re.compile(r"-->\s*statement-breakpoint|--\s*\+(?:goose|migrate)\s+StatementEnd", re.IGNORECASE)
_DELIMITER = re.compile(r"DELIMITER[ \t]+(\S+)[^\n]*", re.IGNORECASE)
_DOT_COMMAND = re.compile(r"\.[a-z][^\n]*")
_CLIENT_LINE = {
    "mysql": re.compile(r"(?:source|\\\.)[ \t][^\n]*", re.IGNORECASE),
    "sqlite": _DOT_COMMAND,
    "duckdb": _DOT_COMMAND,
}
_COPY_FROM_STDIN = re.compile(r"\\?COPY\b.*\bFROM\s+STDIN\b", re.IGNORECASE | re.DOTALL)
_END_OF_DATA = re.compile(r"^\\\.[ \t]*$", re.MULTILINE)
_VERSION_COMMENT = re.compile(r"/\*!\d*(.*?)\*/", re.DOTALL)
_KEYS_SWITCH = re.compile(r"ALTER TABLE \S+ (?:DIS|EN)ABLE KEYS")
INCLUDE = re.compile(r"(?:\\(?:ir?|include|include_relative|\.)|\.read|source)[ \t]+(.+)", re.IGNORECASE)

_ROUTINE = (
    r"CREATE\s+(?:(?:OR\s+REPLACE|TEMP|TEMPORARY|SECURE|DEFINER\s*=\s*\S+)\s+)*"
    r"(?:TRIGGER|PROCEDURE|FUNCTION|EVENT|TASK)\b"
)
_MAY_HAVE_BODY = {
    "postgres": r"CREATE\s+(?:OR\s+REPLACE\s+)?(?:FUNCTION|PROCEDURE|RULE)\b",
    "mysql": rf"{_ROUTINE}|BEGIN\s+NOT\s+ATOMIC\b",
    "sqlite": _ROUTINE,
    "snowflake": rf"{_ROUTINE}|DECLARE\b|BEGIN\b",
}
_STARTS = {dialect: re.compile(pattern, re.IGNORECASE) for dialect, pattern in _MAY_HAVE_BODY.items()}
# `begin` is also a legal column name, and starts a transaction.
_BEGIN = re.compile(
    r"(?<![.@\w])BEGIN\s+(?!(?:TRANSACTION|WORK|NAME|FROM|AND|OR|IS|IN|AS|ON|DESC|ASC|DATE\w*|TIME\w*|INT\w*)\b)\w",
    re.IGNORECASE,
)
_BEGIN_ATOMIC = re.compile(r"\bBEGIN\s+ATOMIC\b", re.IGNORECASE)
# A block's END follows a `;` or its BEGIN, which a CASE expression's END never does.
_END = re.compile(r"(?:^|\bBEGIN|\bATOMIC)\s*END\b(?!\s+(?:IF|LOOP|WHILE|REPEAT|CASE|FOR)\b)", re.IGNORECASE)
_DECLARE = re.compile(r"(?:^|\bAS\s+)DECLARE\b", re.IGNORECASE)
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

_WAIVER = re.compile(
    r"(?:--|#|//|/\*|^[ \t*]*)[ \t]*seawall:[ \t]*ignore\b([^\n]*)", re.IGNORECASE | re.MULTILINE
)


def split_statements(text: str, dialect: str, shown_as: str) -> list[Statement]:
    """A client's command that reads another file is kept as a statement, which matches `INCLUDE`."""
    return _Splitter(text, dialect, shown_as).split()


class _Splitter:
    def __init__(self, text: str, dialect: str, shown_as: str) -> None:
        self._text, self._dialect, self._path = text, dialect, shown_as
        self._delimiter = ";"
        self._statements: list[Statement] = []
        self._start: int | None = None
        self._body: _Body | None = None
        self._piece_start = 0
        self._waiver: str | None = None
        self._last_end = -1
        self._line_ends = [found.start() for found in re.finditer("\n", text)]

    def split(self) -> list[Statement]:
        text, position = self._text, 0
        while True:
            token = _token_pattern(self._dialect, self._delimiter).search(text, position)
            if self._start is None:
                first = _NOT_SPACE.search(text, position, token.start() if token else len(text))
                if first and (after := self._client_command(first.start())):
                    position = after
                    continue
                if first:
                    self._begin(first.start())
            if token is None:
                break
            position = self._after(token)
        if self._body and self._start is not None and self._body.goes_on_after(text[self._piece_start :]):
            raise self._unclosed(self._start, "this statement's body")
        self._finish(len(text))
        return self._statements

    def _after(self, token: re.Match[str]) -> int:
        kind, (start, end) = token.lastgroup, token.span()
        if kind == "delimiter":
            return self._after_delimiter(start, end)
        if kind == "psql":
            return self._after_psql_command(token.group(), start, end)
        if kind == "unclosed" or (end := _end_of(token, self._dialect)) < 0:
            what = "the comment" if kind == "block_comment" else "the quote"
            raise self._unclosed(start, f"{what} {token.group()}")
        is_code = kind in ("quoted", "dollars") or (
            self._dialect == "mysql" and self._text.startswith("/*!", start)
        )
        if is_code and self._start is None:
            self._begin(start)
        if kind != "quoted":
            self._note_waiver(start, end)
        if kind == "line_comment" and _BREAK.match(token.group()):
            self._finish(start)
        return end

    def _after_delimiter(self, start: int, end: int) -> int:
        if self._body and self._body.goes_on_after(self._text[self._piece_start : start]):
            self._piece_start = end
            return end
        sql = self._finish(start)
        return self._after_data(end) if self._dialect == "postgres" and _COPY_FROM_STDIN.match(sql) else end

    def _after_data(self, position: int) -> int:
        if last_line := _END_OF_DATA.search(self._text, position):
            return last_line.end()
        fix = "End its rows with a line that holds only \\. and check that the dump is whole."
        raise UnreadableFile(self._place(position), "the data of this COPY never ends", fix)

    def _after_psql_command(self, command: str, start: int, end: int) -> int:
        if self._start is None:
            self._keep_if_include(start, end)
            return self._after_data(end) if _COPY_FROM_STDIN.match(command) else end
        if command.startswith("\\g") and (query := self._finish(start)) and command.startswith("\\gexec"):
            # psql runs whatever the query returns, so it is dynamic SQL and no mere SELECT.
            dynamic = f"DO $gexec$ BEGIN EXECUTE ({query}); END $gexec$"
            self._statements[-1] = self._statements[-1]._replace(text=dynamic)
        return end

    def _client_command(self, start: int) -> int | None:
        """Where it ends, if a line meant for the client starts here."""
        if self._dialect == "mysql" and (command := _DELIMITER.match(self._text, start)):
            self._delimiter = command.group(1)
            return command.end()
        pattern = _CLIENT_LINE.get(self._dialect)
        if pattern and (command := pattern.match(self._text, start)):
            self._keep_if_include(start, command.end())
            return command.end()
        return None

    def _keep_if_include(self, start: int, end: int) -> None:
        if INCLUDE.match(self._text, start, end):
            self._begin(start)
            self._finish(end)

    def _begin(self, start: int) -> None:
        self._start = self._piece_start = start
        pattern = _STARTS.get(self._dialect)
        if self._delimiter == ";" and pattern and pattern.match(self._text, start):
            self._body = _Body(self._dialect)

    def _finish(self, end: int) -> str:
        if self._start is None:
            return ""
        sql = self._text[self._start : end].rstrip()
        if self._dialect == "mysql" and "/*!" in sql and sql[:6].upper() != "CREATE":
            # MySQL runs these comments. Inside a CREATE they hold only storage options.
            sql = _KEYS_SWITCH.sub("", _VERSION_COMMENT.sub(r"\1", sql)).strip()
        if sql:
            self._statements.append(Statement(sql, self._place(self._start), self._waiver))
            self._last_end = end
        self._start = self._body = self._waiver = None
        return sql

    def _note_waiver(self, start: int, end: int) -> None:
        reason = waiver_in(self._text[start:end], lambda: self._place(start))
        if reason is None:
            return
        if self._start is None and self._statements and self._text.find("\n", self._last_end, start) < 0:
            self._statements[-1] = self._statements[-1]._replace(waiver=reason)
        else:
            self._waiver = reason

    def _place(self, position: int) -> Place:
        return Place(self._path, bisect_left(self._line_ends, position) + 1)

    def _unclosed(self, position: int, what: str) -> UnreadableFile:
        fix = f"Close it here or further up, or check that the file is {self._dialect} SQL."
        return UnreadableFile(self._place(position), f"{what} is never closed", fix)


class _Body:
    """A statement that holds others with no quotes around them. It is given its pieces between semicolons."""

    def __init__(self, dialect: str) -> None:
        self._dialect = dialect
        self._depth = 0
        self._is_declaring = False

    def goes_on_after(self, piece: str) -> bool:
        words = bare_words(piece, self._dialect).strip()
        begun = len((_BEGIN_ATOMIC if self._dialect == "postgres" else _BEGIN).findall(words))
        if self._dialect == "sqlite":
            begun = 0 if self._depth else min(begun, 1)
        elif self._dialect == "snowflake":
            self._is_declaring = not begun and (self._is_declaring or bool(_DECLARE.search(words)))
        self._depth += begun - len(_END.findall(words))
        if self._dialect == "postgres":
            # A rule's actions stand in parentheses.
            self._depth += words.count("(") - words.count(")")
        return self._depth > 0 or self._is_declaring


@cache
def _token_pattern(dialect: str, delimiter: str = ";") -> re.Pattern[str]:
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


def bare_words(sql: str, dialect: str) -> str:
    """The text with its comments blanked, and a `?` for each string and quoted name."""
    kept, position = [], 0
    while token := _token_pattern(dialect).search(sql, position):
        stand_in = {"delimiter": ";", "quoted": "?", "dollars": "?"}.get(token.lastgroup or "", " ")
        kept += [sql[position : token.start()], stand_in]
        end = _end_of(token, dialect)
        position = end if end >= 0 else len(sql)
    return "".join(kept) + sql[position:]


def _end_of(token: re.Match[str], dialect: str) -> int:
    """The end of the token, or of the comment or dollar quote that it opens. -1 if nothing closes that."""
    if token.lastgroup not in ("block_comment", "dollars"):
        return token.end()
    if token.lastgroup == "dollars" or dialect not in ("postgres", "duckdb"):
        closing = token.group() if token.lastgroup == "dollars" else "*/"
        found = token.string.find(closing, token.end())
        return found if found < 0 else found + len(closing)
    depth = 1
    for edge in _COMMENT_EDGE.finditer(token.string, token.end()):
        depth += 1 if edge.group() == "/*" else -1
        if not depth:
            return edge.end()
    return -1


def waiver_in(comment: str, place: Callable[[], Place]) -> str | None:
    found = _WAIVER.search(comment) if "seawall:" in comment.lower() else None
    if found is None:
        return None
    reason = found.group(1).partition("*/")[0].strip(" \t:-")
    if not reason:
        fix = "Say why it is safe, as in `seawall: ignore only adds an index`."
        raise UnreadableFile(place(), "this waiver gives no reason", fix)
    return reason
