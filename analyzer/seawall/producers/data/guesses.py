"""A type for values that carry none, with every kind of type that they would fit as well."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from unicodedata import normalize

from seawall.core.errors import Place
from seawall.producers.produced import ProducedColumn
from seawall.warehouse.syntax import double_quoted

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.])\d\d?\1(?:\d\d){{1,2}}"
    rf"|(?:[a-z]+, )?(?:\d\d?(?:st|nd|rd|th)?[- ]{_MONTH},?[- ]|{_MONTH} \d\d?(?:st|nd|rd|th)?,? )\d{{2,4}})"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]m)?(?:\s?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?))?"
_GROUPED = r"\d{1,3}(?:[,.'\u2019\s]\d{2,3})*[,.'\u2019\s]\d{3}"
_SIGN = r"[-+\u2212]?"
_NUMBER = rf"{_SIGN}(?:(?:{_GROUPED}|\d+)(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|{_SIGN}inf(?:inity)?"
_FORMS = {
    kind: re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for kind, pattern in {
        # pandas writes 3.0 in a column of integers that has a gap.
        "integer": rf"{_SIGN}(?:\d+(?:[.,]0+)?|{_GROUPED})",
        "decimal": _NUMBER,
        "boolean": r"true|false|yes|no|[tfyn01]",
        "date": rf"{_DATE}(?:[t ]00:00(?::00)?)?|(?:19|20)\d\d[01]\d[0-3]\d",
        "timestamp": rf"{_DATE}(?:(?:t|,? ){_TIME})?",
        "time": _TIME,
        "uuid": r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}",
        "object": r"\{.*\}|\(.*\)",
        "array": r"\[.*\]|\{.*\}",
    }.items()
}
# Each is a value in a column of text, and a gap in any other.
MAYBE_NULLS = frozenset({"na", "none", "-", "nil"})
_IS_SURELY: dict[str, Callable[[str], object]] = {
    "integer": re.compile(rf"{_SIGN}(?:0|[1-9]\d{{0,17}}|\d{{1,3}}(?:[,'\s]\d{{3}})+)").fullmatch,
    "decimal": re.compile(r"(?!0\d|\d{19,}$).*").fullmatch,
    "boolean": re.compile(r"true|false|yes|no|t|f", re.IGNORECASE).fullmatch,
    "date": re.compile(r"[^:]*").fullmatch,
    "timestamp": bool,
    "time": bool,
    "uuid": re.compile(r".*-.*").fullmatch,
}
_TYPE_OF_KIND = {"integer": "bigint", "decimal": "double"}
_NUMBERS = frozenset({"decimal", "float"})


class Guess(NamedTuple):
    data_type: str | None
    kinds: frozenset[str]


_ANYTHING = Guess(None, frozenset({*_FORMS, "float", "text"}))


def guess_from_text(values: Iterable[str]) -> Guess:
    distinct = {normalize("NFKC", value) for value in set(values) if value.lower() not in MAYBE_NULLS}
    if not distinct:
        return _ANYTHING
    kinds = {kind for kind, form in _FORMS.items() if all(map(form.fullmatch, distinct))}
    sure = (kind for kind, is_surely in _IS_SURELY.items() if kind in kinds and all(map(is_surely, distinct)))
    best = next(sure, "varchar")
    return Guess(
        _TYPE_OF_KIND.get(best, best), frozenset({*kinds, "text", *(_NUMBERS if "decimal" in kinds else ())})
    )


def _guess_from_json(values: list[Any]) -> Guess:
    """JSON tells a number from text, so one does not pass for the other, except for exact decimals."""
    values = [value for value in values if value is not None]
    found = set(map(type, values))
    if not found:
        return _ANYTHING
    if found == {bool}:
        return Guess("boolean", frozenset({"boolean"}))
    if found <= {int, float}:
        is_whole = all(isinstance(value, int) or value.is_integer() for value in values)
        return Guess(
            "bigint" if found == {int} else "double", _NUMBERS | ({"integer"} if is_whole else set())
        )
    if found == {str}:
        text = guess_from_text(value for value in values if value)
        is_own_type = text.data_type in ("date", "timestamp", "time", "uuid")
        kinds = text.kinds - {"integer", "float", "boolean", "object", "array"}
        return Guess(text.data_type if is_own_type else "varchar", kinds)
    if found == {list}:
        element = _guess_from_json([item for value in values for item in value])
        return Guess(f"{element.data_type}[]" if element.data_type else "array", frozenset({"array"}))
    if found == {dict}:
        fields = [
            f"{double_quoted(key)} {_guess_from_json(inner).data_type or 'json'}"
            for key, inner in by_key(values).items()
        ]
        return Guess(f"struct({', '.join(fields)})" if fields else "json", frozenset({"object"}))
    return Guess("json", frozenset())


def json_columns(
    records: list[dict[str, Any]], place: Place, parent: str | None = None
) -> Iterator[ProducedColumn]:
    for key, values in by_key(records).items():
        path, guess = f"{parent}.{key}" if parent else key, _guess_from_json(values)
        has_gaps = len(values) < len(records) or None in values
        yield ProducedColumn(
            path, guess.data_type, has_gaps or None, place, parent=parent, could_be=guess.kinds
        )
        while any(isinstance(value, list) for value in values):
            values = [item for value in values if isinstance(value, list) for item in value]
        if (guess.data_type or "").startswith("struct"):
            yield from json_columns([value for value in values if isinstance(value, dict)], place, path)


def by_key(records: list[dict[str, Any]]) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for record in records:
        for key, value in record.items():
            values.setdefault(key, []).append(value)
    return values
