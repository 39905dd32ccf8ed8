"""Cuts one file of SQL into statements, where the database's own client would."""

import re

from seawall.core.errors import Place, UnreadableFile
from seawall.producers.migrations.bodies import Body, may_have_body
from seawall.producers.migrations.tokens import block_comment_end, token_pattern
from seawall.producers.migrations.waivers import waiver_in
from seawall.producers.statements import Statement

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


def split_statements(text: str, dialect: str, shown_as: str) -> list[Statement]:
    """A client's command that reads another file is kept as a statement, which matches `INCLUDE`."""
    return _Splitter(text, dialect, shown_as).split()


class _Splitter:
    def __init__(self, text: str, dialect: str, shown_as: str) -> None:
        self._text, self._dialect, self._path = text, dialect, shown_as
        self._delimiter = ";"
        self._statements: list[Statement] = []
        self._start: int | None = None
        self._body: Body | None = None
        self._piece_start = 0
        self._waiver: str | None = None
        self._last_end = -1
        self._counted, self._line = 0, 1

    def split(self) -> list[Statement]:
        text, position = self._text, 0
        while True:
            token = token_pattern(self._dialect, self._delimiter).search(text, position)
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
        if kind == "unclosed":
            raise self._unclosed(start, f"the quote {token.group()}")
        if kind == "block_comment":
            end = block_comment_end(self._text, end, self._dialect)
            if end < 0:
                raise self._unclosed(start, "the comment /*")
        elif kind == "dollars":
            end = self._text.find(token.group(), end)
            if end < 0:
                raise self._unclosed(start, f"the quote {token.group()}")
            end += len(token.group())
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
        if self._delimiter == ";" and may_have_body(self._text, start, self._dialect):
            self._body = Body(self._dialect)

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
        if position >= self._counted:
            self._line += self._text.count("\n", self._counted, position)
        else:
            self._line -= self._text.count("\n", position, self._counted)
        self._counted = position
        return Place(self._path, self._line)

    def _unclosed(self, position: int, what: str) -> UnreadableFile:
        fix = f"Close it here or further up, or check that the file is {self._dialect} SQL."
        return UnreadableFile(self._place(position), f"{what} is never closed", fix)
