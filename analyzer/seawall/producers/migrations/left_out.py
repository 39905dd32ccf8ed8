"""SQL files that the migration tool would not run, though they look meant to change a table."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from seawall.core.errors import InputError, Place
from seawall.core.files import read_file, shown_path
from seawall.producers.migrations.ordering import stray_files
from seawall.producers.produced import Unverified
from seawall.producers.statements import Statement

_CHANGE = re.compile(
    r"^[ \t]*(?:alter|drop)\s+table\s+(?:if\s+exists\s+)?(?:only\s+)?(?:[\w\"`]+\.)*[\"`]?(\w+)",
    re.IGNORECASE | re.MULTILINE,
)
_CREATION = re.compile(r"\bcreate\s+table\b", re.IGNORECASE)


def left_out_changes(folder: Path, statements: Sequence[Statement]) -> Iterator[Unverified]:
    read = {statement.place.path for statement in statements}
    for path in stray_files(folder) if folder.is_dir() else ():
        if (name := shown_path(path)) in read:
            continue
        try:
            text = read_file(path, name).text
        except InputError:
            continue
        # A schema dump beside the migrations drops and alters only what it creates.
        if not _CREATION.search(text) and (changes := list(_CHANGE.finditer(text))):
            place = Place(name, text.count("\n", 0, changes[0].start()) + 1)
            tables = frozenset(change[1].lower() for change in changes)
            yield Unverified(place, text, "the migration tool would not run it", tables)
