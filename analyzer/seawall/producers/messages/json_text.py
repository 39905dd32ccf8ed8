"""Strict JSON, with the place of each object and value."""

import json
import re
from bisect import bisect_right
from json import decoder, scanner
from typing import Any

from seawall.core.errors import Place, UnreadableFile
from seawall.core.tables import MAX_NESTING
from seawall.yaml.reading import YamlMap


def too_deep(place: Place) -> UnreadableFile:
    return UnreadableFile(place, f"nested deeper than the limit of {MAX_NESTING} levels", "Flatten it.")


def read_json(text: str, name: str) -> Any:
    line_starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def place_of(index: int) -> Place:
        return Place(name, bisect_right(line_starts, index))

    def parse_object(start: tuple[str, int], strict: bool, scan_once: Any, *_: Any) -> tuple[YamlMap, int]:
        places = []

        def scan_value(source: str, index: int) -> Any:
            places.append(place_of(index))
            return scan_once(source, index)

        pairs, end = decoder.JSONObject(start, strict, scan_value, None, list)  # type: ignore[attr-defined]
        found = YamlMap(place_of(start[1] - 1))
        for (key, value), place in zip(pairs, places, strict=True):
            found.put(key, value, place)
        return found, end

    reader: Any = json.JSONDecoder()
    reader.parse_object = parse_object
    # The C scanner does not call the hook.
    reader.scan_once = scanner.py_make_scanner(reader)  # type: ignore[attr-defined]
    try:
        return reader.decode(text)
    except json.JSONDecodeError as error:
        raise UnreadableFile(
            Place(name, error.lineno, error.colno),
            f"not valid JSON: {error.msg.removesuffix(' at').lower()}",
            "Look for a missing or trailing comma, a comment or a merge conflict.",
        ) from None
    except ValueError:
        raise UnreadableFile(Place(name), "holds a number that is too long", "Shorten it.") from None
    except RecursionError:
        raise too_deep(Place(name)) from None
