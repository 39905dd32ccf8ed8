"""A report for people, written once and shown in a terminal or as Markdown."""

import re
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from seawall.core.phrases import counted, printable
from seawall.terminal.options import Format
from seawall.terminal.output import emit, to_csv, to_json

if TYPE_CHECKING:
    from rich.console import Console

Tone = Literal["", "bold", "red", "yellow", "green"]

# An underscore inside a word is no emphasis, and escaping it would spoil every name in a chat.
_MARKDOWN_PUNCTUATION = re.compile(r"[\\`*\[\]<|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_MARKDOWN_BLOCK_START = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[#>+=-]))")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Line:
    text: str
    level: int = 0
    """0 is a paragraph; 1 and 2 are the items of a list."""
    label: str = ""
    """Stands out before the text."""
    tone: Tone = ""


@dataclass(frozen=True)
class Command:
    purpose: str
    text: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    wrapping: Sequence[str] = ()
    """The columns that give way first in a narrow terminal."""


Block = Heading | Line | Command | Table


def section(title: str, blocks: Iterable[Block]) -> list[Block]:
    """With nothing to put under it, there is no heading either."""
    body = list(blocks)
    return [Heading(title), *body] if body else []


def capped(lines: Sequence[Line], limit: int, noun: str = "") -> list[Line]:
    """The first lines, and then one that counts the rest."""
    return [*lines[:limit], *and_more(len(lines) - limit, lines[0].level, noun)] if lines else []


def and_more(count: int, level: int = 1, noun: str = "") -> list[Line]:
    more = counted(count, f"more {noun}") if noun else f"{count:,} more"
    return [Line(f"and {more}", level)] if count > 0 else []


def to_terminal(blocks: Iterable[Block]) -> str:
    from rich.console import Console
    from rich.text import Text

    width = max(shutil.get_terminal_size(fallback=(120, 24)).columns, 40)
    console = Console(file=sys.stdout, width=width, markup=False, emoji=False, highlight=False)
    with console.capture() as captured:
        for number, block in enumerate(blocks):
            match block:
                case Heading(text):
                    console.print(Text("\n" * (number > 0) + printable(text), style="bold"))
                case Command(purpose, text):
                    # Never wrapped, so that it can be copied.
                    console.print(Text.assemble(f"{purpose}: ", (printable(text), "cyan")), soft_wrap=True)
                case Line():
                    _print_line(console, block)
                case Table():
                    _print_table(console, block)
    return "".join(line.rstrip() + "\n" for line in captured.get().splitlines())


def _print_line(console: "Console", line: Line) -> None:
    from rich.text import Text

    indent, label = "  " * line.level, printable(line.label)
    words = f"{label} {printable(line.text)}" if label else printable(line.text)
    hanging = indent + " " * (len(label) + 1 if 0 < len(label) <= 12 else 2)
    wrapped = textwrap.fill(
        words,
        console.width,
        initial_indent=indent,
        subsequent_indent=hanging,
        break_on_hyphens=False,
        break_long_words=False,
    )
    text = Text(wrapped)
    text.stylize(line.tone, len(indent), len(indent) + len(label) if label else None)
    console.print(text, soft_wrap=True)


def _print_table(console: "Console", table: Table) -> None:
    from rich.table import Table as RichTable
    from rich.text import Text

    rows = [[printable(cell) for cell in row] for row in table.rows]
    columns = list(zip(table.header, *rows, strict=True))
    shown = RichTable(box=None, padding=(0, 0, 0, 2), header_style="dim")
    for name, width in zip(table.header, _fit(table, columns, console.width), strict=True):
        shown.add_column(name, width=width, overflow="fold")
    for row in rows:
        shown.add_row(*map(Text, row))
    console.print(shown)


def _fit(table: Table, columns: list[tuple[str, ...]], available: int) -> list[int]:
    """Narrow the wrapping columns first, so that ids and names stay in one piece for as long as they can."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in columns]
    word_lengths = [Counter(map(cell_len, " ".join(column).split())) for column in columns]
    wrapping = [place for place, name in enumerate(table.header) if name in table.wrapping]
    for _ in range(sum(widths) + 2 * len(widths) - available):
        if roomy := [place for place in wrapping if widths[place] > 16]:
            widths[max(roomy, key=widths.__getitem__)] -= 1
        elif roomy := [place for place, width in enumerate(widths) if width > 8]:
            # The column in which this breaks the fewest words that are still whole.
            widths[min(roomy, key=lambda place: (word_lengths[place][widths[place]], -widths[place]))] -= 1
    return widths


def to_markdown(blocks: Iterable[Block]) -> str:
    text, was_item = "", False
    for block in blocks:
        is_item = isinstance(block, Line) and block.level > 0
        if rendered := _markdown(block):
            text += ("" if not text or (is_item and was_item) else "\n") + rendered + "\n"
            was_item = is_item
    return text


def _markdown(block: Block) -> str:
    match block:
        case Heading(text):
            return f"**{_escaped(text)}**"
        case Command(purpose, text):
            fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
            padding = " " if "`" in text else ""
            return f"{purpose}: {fence}{padding}{printable(text)}{padding}{fence}"
        case Line(text, level, label):
            bullet = "  " * (level - 1) + "- " if level else ""
            if label:
                return f"{bullet}**{_escaped(label)}** {_escaped(text)}"
            return bullet + _MARKDOWN_BLOCK_START.sub(r"\1\\", _escaped(text))
        case Table(header, rows):
            lines = [header, ["---"] * len(header), *([_escaped(cell) for cell in row] for row in rows)]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _escaped(text: str) -> str:
    return _MARKDOWN_PUNCTUATION.sub(r"\\\g<0>", printable(text).strip())


def print_result(
    output: Format,
    report: Iterable[Block],
    header: Sequence[str],
    rows: Sequence[Sequence[Any]],
    whole: dict[str, Any] | Sequence[Any] | None = None,
) -> None:
    """People get `report` and programs get `rows`. JSON is `whole` where there is more than rows to say."""
    match output:
        case Format.table:
            emit(to_terminal(report))
        case Format.markdown:
            emit(to_markdown(report))
        case Format.json:
            emit(to_json(rows if whole is None else whole))
        case Format.csv:
            emit(to_csv(header, rows))
