"""A cursor over sqlglot's tokens.

DDL is read from tokens because sqlglot's parser passes over the clauses that it does not know, and takes
`RENAME a TO b` for a table's rename. Here every word is either accounted for or reported.
"""

import re
from collections.abc import Collection
from functools import cache
from typing import Literal, NamedTuple

from sqlglot import Dialect
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import TokenType
from sqlglot.tokens import Tokenizer

from seawall.core.errors import Place

_WORD = re.compile(r"(?!\d+$)\w[\w$]*")
_STRINGS = frozenset(kind for kind in TokenType if kind.name.endswith("STRING"))
_POSTGRES_NAME_BYTES = 63
_DEPTH = {"(": 1, "[": 1, ")": -1, "]": -1}


class Statement(NamedTuple):
    text: str
    """With no delimiter after it, and no comment before it."""
    place: Place
    waiver: str | None = None
    """The reason in a `-- seawall: ignore <reason>` comment just before it or on its lines."""


class NotUnderstood(Exception):
    """It may be valid SQL. Only the tables that it names are in doubt."""


class Broken(NotUnderstood):
    """It is not valid SQL, so nothing says what it was meant to touch."""


class Refused(NotUnderstood):
    """The database would refuse it, given the schema so far."""

    def __init__(self, condition: str, reason: str) -> None:
        super().__init__(reason)
        self.condition = condition
        """Postgres' name for the error, which a block's EXCEPTION clause may catch."""


class Token(NamedTuple):
    kind: Literal["word", "quoted", "string", "symbol"]
    text: str
    word: str
    """A bare word in upper case, or a symbol. Empty for anything in quotes."""
    start: int
    end: int


class Name(NamedTuple):
    name: str
    schema: str | None = None
    database: str | None = None

    def __str__(self) -> str:
        return ".".join(part for part in reversed(self) if part)


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def phrase_list(text: str) -> tuple[str, ...]:
    """In order, because a cursor takes the first that fits."""
    return tuple(text.split(", "))


def fold(text: str, is_quoted: bool, dialect: str) -> str:
    """A name as the catalog stores it."""
    if dialect == "postgres":
        stored = text.encode(errors="replace")
        return (stored if is_quoted else stored.lower())[:_POSTGRES_NAME_BYTES].decode(errors="ignore")
    return text.upper() if dialect == "snowflake" and not is_quoted else text


def read(source: str, dialect: str) -> "Cursor":
    try:
        found = _tokenizer(dialect).tokenize(source)
    except TokenError:
        raise Broken("a quote or a comment is never closed") from None
    tokens: list[Token] = []
    for token in found:
        start, end = token.start, token.end + 1
        if token.token_type is TokenType.IDENTIFIER:
            tokens.append(Token("quoted", token.text, "", start, end))
        elif token.token_type in _STRINGS:
            tokens.append(Token("string", token.text, "", start, end))
        elif token.token_type is TokenType.NUMBER or not _WORD.match(token.text):
            tokens.append(Token("symbol", token.text, token.text, start, end))
        elif " " not in token.text:
            tokens.append(Token("word", source[start:end], token.text.upper(), start, end))
        else:
            # sqlglot joins such keywords as PRIMARY KEY, and puts them in upper case.
            for part in re.finditer(r"\S+", source[start:end]):
                tokens.append(
                    Token("word", part[0], part[0].upper(), start + part.start(), start + part.end())
                )
    if sum(_DEPTH.get(token.word, 0) for token in tokens):
        raise Broken("its parentheses do not pair up")
    return Cursor(tokens, source, dialect)


@cache
def _tokenizer(dialect: str) -> Tokenizer:
    rules = Dialect.get_or_raise(dialect)
    # With no COMMANDS, what follows a word such as RENAME or CALL is split too.
    splitting: type[Tokenizer] = type("Splitting", (rules.tokenizer_class,), {"COMMANDS": set()})
    return splitting(rules)


@cache
def _by_first_word(phrases: tuple[str, ...]) -> dict[str, list[tuple[str, list[str]]]]:
    index: dict[str, list[tuple[str, list[str]]]] = {}
    for phrase in phrases:
        first, *more = phrase.split()
        index.setdefault(first, []).append((phrase, more))
    return index


class Cursor:
    def __init__(self, tokens: list[Token], source: str, dialect: str) -> None:
        self.tokens, self.source, self.dialect = tokens, source, dialect
        self.position = 0

    def __bool__(self) -> bool:
        return self.position < len(self.tokens)

    def rest(self) -> list[Token]:
        return self.tokens[self.position :]

    def text(self) -> str:
        """What is left, as written."""
        return self.source[self.tokens[self.position].start : self.tokens[-1].end] if self else ""

    def peek(self, ahead: int = 0) -> str:
        index = self.position + ahead
        return self.tokens[index].word if index < len(self.tokens) else ""

    def at(self, *phrases: str) -> str:
        """The first of the phrases that comes next, or an empty string."""
        for phrase, more in _by_first_word(phrases).get(self.peek(), ()):
            if not more or all(self.peek(n) == word for n, word in enumerate(more, 1)):
                return phrase
        return ""

    def take(self, *phrases: str) -> str:
        phrase = self.at(*phrases)
        self.position += len(phrase.split())
        return phrase

    def expect(self, *phrases: str) -> str:
        if phrase := self.take(*phrases):
            return phrase
        raise self.surprise()

    def finish(self) -> None:
        if self:
            raise self.surprise()

    def surprise(self) -> NotUnderstood:
        if not self:
            return Broken("it ends too early")
        return NotUnderstood(f"`{self.tokens[self.position].text}` is not understood here")

    def next(self) -> Token:
        if not self:
            raise self.surprise()
        self.position += 1
        return self.tokens[self.position - 1]

    def skip(self) -> None:
        """Passes one token, or one pair of brackets with all that it holds."""
        depth = _DEPTH.get(self.next().word, 0)
        while depth > 0:
            depth += _DEPTH.get(self.next().word, 0)

    def until(self, words: Collection[str]) -> "Cursor":
        """What comes before the first of the words that stands outside brackets and CASE, or the end."""
        start, cases = self.position, 0
        while self and ((word := self.peek()) not in words or (cases and word != ";")):
            cases += (word == "CASE") - (word == "END" and cases > 0)
            self.skip()
        return self._part(start, self.position)

    def group(self) -> "Cursor":
        """The inside of the parentheses that come next."""
        if self.peek() != "(":
            raise self.surprise()
        start = self.position
        self.skip()
        return self._part(start + 1, self.position - 1)

    def split(self, separator: str = ",") -> list["Cursor"]:
        parts = [self.until((separator,))] if self else []
        while self.take(separator):
            parts.append(self.until((separator,)))
        if not all(parts):
            raise Broken(f"a `{separator}` has nothing on one side")
        return parts

    def has(self, *phrases: str) -> bool:
        """Whether one of the phrases lies ahead, outside brackets."""
        ahead = self.copy()
        while ahead and not ahead.at(*phrases):
            ahead.skip()
        return bool(ahead)

    def copy(self) -> "Cursor":
        return self._part(self.position, len(self.tokens))

    def identifier(self) -> str:
        token = self.next()
        if token.kind == "symbol" or (token.kind == "string" and self.dialect not in ("sqlite", "mysql")):
            raise Broken(f"a name should stand where `{token.text}` is")
        return fold(token.text, token.kind != "word", self.dialect)

    def identifiers(self) -> list[str]:
        """The first name of each item of a list in parentheses."""
        return [item.identifier() for item in self.group().split()]

    def mentions(self) -> set[str]:
        names = (token for token in self.rest() if token.kind in ("word", "quoted"))
        return {fold(token.text, token.kind == "quoted", self.dialect) for token in names}

    def name(self) -> Name:
        if self.at("IDENTIFIER ("):
            self.next()
            argument = self.group().next()
            if argument.kind != "string":
                raise NotUnderstood("the name is held in a variable")
            return read(argument.text, self.dialect).name()
        parts = [self.identifier()]
        while self.take("."):
            parts.append("PUBLIC" if self.peek() == "." else self.identifier())
        return Name(*parts[:-4:-1])

    def string(self) -> str:
        token = self.next()
        if token.kind != "string":
            raise NotUnderstood(f"a string should stand where `{token.text}` is")
        return token.text

    def _part(self, start: int, end: int) -> "Cursor":
        return Cursor(self.tokens[start:end], self.source, self.dialect)
