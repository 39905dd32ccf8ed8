"""The one shape of Snowflake Scripting that Seawall sends: statements in a block that catches any error."""

import re

from snowflake.connector.errors import ProgrammingError
from sqlglot import exp

_TEXT = r"'(?:[^'\\]++|\\.|'')*+'"
_COMMAND = re.compile(rf"\s*execute immediate ({_TEXT})\s*(?:/\*.*\*/)?\s*;?\s*", re.DOTALL)
_BLOCK = re.compile(
    rf"declare answer resultset; begin\n(?:execute immediate {_TEXT};\n)*"
    rf"answer := \(execute immediate {_TEXT}\); return table\(answer\);\n"
    r"exception when other then let problem varchar := sqlerrm; let error_state varchar := sqlstate;\n"
    r"answer := \(select :problem as seawall_error, :error_state as seawall_state\); "
    r"return table\(answer\); end;",
    re.DOTALL,
)


def read_block(command: str) -> list[str] | None:
    """Its statements. A block of another shape is left to fail as SQL."""
    found = _COMMAND.fullmatch(command)
    if not found or not _BLOCK.fullmatch(block := _unquoted(found[1])):
        return None
    return [_unquoted(text) for text in re.findall(_TEXT, block, re.DOTALL)]


def error_query(error: ProgrammingError) -> str:
    state = "22000" if "Conversion Error" in str(error.msg) else "42000"
    message = exp.Literal.string(error.msg).sql("duckdb")
    return f"""select {message} as "SEAWALL_ERROR", '{state}' as "SEAWALL_STATE" """


def _unquoted(literal: str) -> str:
    return re.sub(r"\\(.)|'(')", lambda found: found[1] or found[2], literal[1:-1], flags=re.DOTALL)
