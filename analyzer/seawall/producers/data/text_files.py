"""CSV and JSON as people save them, as plain records.

DuckDB's own sniffer passes over rows that do not fit and names no line, so the files are read here.
"""

import csv
import gzip
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from seawall.core.errors import Place, UnreadableFile
from seawall.core.files import MAX_FILE_BYTES, decode, read_file, shown_path
from seawall.core.tables import MAX_NESTING
from seawall.producers.produced import reading_json, too_deep

Row = dict[str, Any]

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 200
_NULLS = frozenset({"", "null", "\\n", "n/a", "#n/a", "nan", "(null)"})
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_VALUE = re.compile(r"[-+]?\d*\.\d+|\d{4}-\d\d-\d\d[T ]\d.*|\S+@\S+\.\w+")
_SPACE = re.compile(r"[\s\x1e]*")


def read_csv(path: Path) -> tuple[list[str], list[Row]]:
    name, text = _text_of(path)
    stated = _SEPARATOR_LINE.match(text)
    text = "\n" + text[stated.end() :] if stated else text
    csv.field_size_limit(MAX_FILE_BYTES)
    delimiter = stated.group(1) if stated else max(_DELIMITERS, key=lambda one: _fit(text, one))
    rows = _rows(text, delimiter, name)
    if not rows:
        raise UnreadableFile(Place(name), "is empty", "Give it at least a header row.")
    # A title or a comment above the header fills one cell.
    has_columns = 2 * sum(_filled(cells) > 1 for _, cells in rows) >= len(rows) - 3
    start = next((i for i, (_, cells) in enumerate(rows) if has_columns and _filled(cells) > 1), 0)
    header = _header(rows[start][1], Place(name, rows[start][0]))
    records = []
    for line, cells in rows[start + 1 :]:
        if cells == rows[start][1] or (len(cells) == 1 < len(header) and cells[0].startswith("#")):
            continue
        if any(cells[len(header) :]) or len(cells) < len(header):
            problem = f"has {len(cells)} values, and the header on line {rows[start][0]} has {len(header)}"
            fix = f"Give every row one value a column, with quotes around any that holds {delimiter!r}."
            raise UnreadableFile(Place(name, line), problem, fix)
        pairs = zip(header, cells, strict=False)
        records.append({key: None if cell.lower() in _NULLS else cell for key, cell in pairs if key})
    return [key for key in header if key], records


def read_json(path: Path) -> list[Row]:
    """An array of objects, one object, or one after another as in JSON Lines."""
    name, text = _text_of(path)
    records = []
    for position, value in _json_values(text, name):
        found = value if isinstance(value, list) else [value]
        if not all(isinstance(record, dict) for record in found):
            place = Place(name, text.count("\n", 0, position) + 1)
            raise UnreadableFile(place, "holds a value that is no object", "Give one JSON object a row.")
        records += found
    if not any(records):
        raise UnreadableFile(Place(name), "holds no rows, so its columns are unknown", "Add a row.")
    level: list[Any] = records
    for _ in range(MAX_NESTING):
        inner = (value for outer in level for value in (outer.values() if isinstance(outer, dict) else outer))
        level = [value for value in inner if isinstance(value, dict | list)]
    if level:
        raise too_deep(Place(name))
    return records


def _json_values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    decoder, position = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, position)) and (start := space.end()) < len(text):
        with reading_json(name):
            value, position = decoder.raw_decode(text, start)
        yield start, value


def _text_of(path: Path) -> tuple[str, str]:
    name = shown_path(path)
    if path.suffix.lower() != ".gz":
        return name, read_file(path, name).text
    try:
        with gzip.open(path) as file:
            return name, decode(file.read(MAX_FILE_BYTES + 1), name).text
    except (OSError, EOFError, zlib.error):
        raise UnreadableFile(Place(name), "not a whole gzip file", "Compress it again.") from None


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows it cuts into the same number of values, and that number."""
    rows = islice(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), _SAMPLE_ROWS)
    widths = [len(row) for row in rows if any(row)]
    # It must cut the header too, which at most a few lines of title precede.
    counts = Counter(width for width in widths if width > 1 and width in widths[:5])
    return max(((count, width) for width, count in counts.items()), default=(0, 0))


def _rows(text: str, delimiter: str, name: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for row in reader:
            # The reader drops leading spaces outside quotes, so a cell of spaces was quoted, and is text.
            cells = [cell if set(cell) == {" "} else cell.strip() for cell in row]
            if any(map(str.strip, cells)) and not row[0].startswith("```"):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        fix = 'Close each quote just before the delimiter, and write a quote inside a value as "".'
        raise UnreadableFile(Place(name, line), "a quoted value does not end where it should", fix) from None
    return rows


def _filled(cells: list[str]) -> int:
    return 0 if cells[0].startswith("# ") else sum(map(bool, cells))


def _header(cells: list[str], place: Place) -> list[str]:
    """A column with no name, such as pandas' index, is left out."""
    cells = [cell.strip() for cell in cells]
    while not cells[-1]:
        cells = cells[:-1]
    if any(map(_VALUE.fullmatch, cells)) or cells[0].isdigit():
        raise UnreadableFile(place, "the first row holds values, not column names", "Add a header row.")
    counts = Counter(cell.lower() for cell in cells if cell)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise UnreadableFile(place, f"the header has {repeated[0]!r} twice", "Give each column its own name.")
    return cells
