"""A statement's first words, which are enough to pass over most statements without splitting them."""

import re
from itertools import pairwise
from typing import NamedTuple

from seawall.producers.replay.cursor import Broken, Cursor, Name, NotUnderstood, read, words

DATA_VERBS = words("SELECT WITH INSERT UPDATE DELETE MERGE REPLACE VALUES CALL PERFORM")
HARMLESS_VERBS = words(
    "GRANT REVOKE COMMENT ANALYZE ANALYSE VACUUM REINDEX CLUSTER REFRESH TRUNCATE LOCK UNLOCK COPY PRAGMA "
    "NOTIFY LISTEN UNLISTEN DISCARD CHECKPOINT SHOW DESCRIBE DESC EXPLAIN DEALLOCATE REASSIGN SECURITY "
    "LOAD INSTALL FLUSH OPTIMIZE REPAIR CHECK DECLARE FETCH CLOSE MOVE PUT GET LIST REMOVE UNSET IMPORT "
    "ATTACH DETACH DO TABLE"
)
_KINDS = words(
    "TABLE VIEW TYPE DOMAIN SCHEMA DATABASE INDEX SEQUENCE FUNCTION PROCEDURE ROUTINE TRIGGER EXTENSION "
    "POLICY RULE ROLE USER GROUP OWNED PRIVILEGES AGGREGATE CAST COLLATION CONVERSION OPERATOR "
    "PUBLICATION SUBSCRIPTION SERVER WRAPPER STATISTICS TABLESPACE LANGUAGE SEARCH METHOD SYSTEM "
    "TRANSFORM OBJECT EVENT PREPARE MACRO SECRET STAGE STREAM TASK PIPE FORMAT WAREHOUSE TAG SHARE "
    "INTEGRATION MONITOR ALERT SESSION ACCOUNT STREAMLIT"
)
_MODIFIERS = words(
    "OR REPLACE ALTER TEMP TEMPORARY GLOBAL LOCAL UNLOGGED FOREIGN MATERIALIZED RECURSIVE UNIQUE "
    "CONSTRAINT DEFAULT TEXT DATA ACCESS TRUSTED PROCEDURAL LARGE FULLTEXT SPATIAL SQL SECURITY DEFINER "
    "INVOKER ONLINE IGNORE VIRTUAL TRANSIENT VOLATILE SECURE DYNAMIC EXTERNAL HYBRID ICEBERG EVENT FILE "
    "MASKING ROW NETWORK PASSWORD PROJECTION STORAGE API NOTIFICATION RESOURCE PERSISTENT DATABASE VECTOR "
    "AUTHENTICATION AGGREGATION"
)
_FORMS = {
    "CREATE INDEX": r"\bon\b.*\(",
    "UPDATE": r"\b(set|extensions)\b",
    "DELETE": r"\bfrom\b",
    "INSERT": r"\b(into|values?|select|set)\b",
    "COMMENT": r"\bon\b.*\bis\b",
    "CHECK": r"\btable\b",
}
"""What a statement that is passed over must hold, so that prose or a fragment is not taken for one."""
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_BEFORE_WORD = re.compile(
    rf"(?:[\s(]|{_COMMENT})*(?:(?:definer|algorithm)\s*=\s*\S+\s+)*", re.IGNORECASE | re.DOTALL
)
_WORD = re.compile(r"([a-z_]+)\b", re.IGNORECASE)
_VERSIONED_COMMENT = re.compile(r"/\*M?!\d*(.*?)\*/", re.DOTALL)
_SUSPECT = re.compile(r"(?i)\b(?:alter|drop|create|rename)\s+(?:table|type|view|schema)\b")


class Heading(NamedTuple):
    verb: str
    kind: str
    """What a DDL statement is about, such as TABLE. Empty if it is nothing known."""
    modifiers: set[str]
    text: str
    end: int

    def body(self, dialect: str) -> Cursor:
        return read(self.text[self.end :], dialect)

    def subject(self, dialect: str) -> Name | None:
        """The one table or type that it is about."""
        if self.kind not in ("TABLE", "VIEW", "TYPE", "DOMAIN") or (self.verb == "DROP" and "," in self.text):
            return None
        try:
            cursor = self.body(dialect)
            cursor.take("IF EXISTS", "IF NOT EXISTS")
            cursor.take("ONLY")
            return cursor.name()
        except NotUnderstood:
            return None


def read_heading(text: str, dialect: str) -> Heading:
    if dialect == "mysql":
        text = _VERSIONED_COMMENT.sub(r" \1 ", text)
    text = text.strip()
    if not (word := _next_word(text, 0)):
        is_client_command = text.startswith("\\") and not re.match(r"\\(?:ir?|include\w*|gexec)\b", text)
        return Heading("", "", set(), "" if is_client_command or re.fullmatch(_COMMENT, text) else text, 0)
    verb, modifiers = word[1].upper(), set[str]()
    while verb in ("CREATE", "ALTER", "DROP", "RENAME", "UNDROP"):
        if not (word := _next_word(text, word.end())):
            break
        kind = "TABLE" if word[1].upper() == "TABLES" else word[1].upper()
        if kind in _KINDS and not re.match(r"(?i)event\s+table|database\s+role", text[word.start(1) :]):
            return Heading(verb, kind, modifiers, text, word.end())
        if kind not in _MODIFIERS:
            break
        modifiers.add(kind)
    return Heading(verb, "", modifiers, text, 0)


def _next_word(text: str, position: int) -> re.Match[str] | None:
    """In two steps, so that a failure never backs up into a comment and takes a word from there."""
    skipped = _BEFORE_WORD.match(text, position)
    return _WORD.match(text, skipped.end() if skipped else position)


def check_whole(heading: Heading, dialect: str) -> None:
    """Raises if the statement is cut short, or has run into the next for want of a semicolon."""
    text = heading.text
    if heading.kind and not text[heading.end :].strip():
        raise Broken("it ends too early")
    form = _FORMS.get(f"{heading.verb} {heading.kind}".strip())
    is_prose = re.search(r"[a-z]{2}[.?!:]\Z", text[-3:]) and not re.search(
        r"--|#|//", text.rpartition("\n")[2]
    )
    if is_prose or (form and not re.search(form, text, re.IGNORECASE | re.DOTALL)):
        raise Broken(f"it is not a whole {heading.verb} statement")
    if heading.verb in ("COPY", "GRANT", "REVOKE") and (dialect != "postgres" or heading.verb == "COPY"):
        return
    may_hold_statements = heading.kind in ("TRIGGER", "EVENT", "TASK", "SCHEMA") or (
        heading.verb == "ALTER" and heading.kind in ("PRIVILEGES", "PUBLICATION", "EXTENSION")
    )
    is_suspect = not may_hold_statements and _SUSPECT.search(text, max(heading.end, 1))
    if is_suspect or text.count("(") != text.count(")") or text.count("'") % 2:
        tokens = read(text, dialect).tokens[1:]
        for first, second in pairwise(tokens) if is_suspect else ():
            is_statement = first.word in ("ALTER", "DROP", "CREATE", "RENAME") and second.word == "TABLE"
            if is_statement and first.start >= heading.end:
                raise Broken(f"a semicolon is missing before `{first.text} {second.text}`")
