"""A contract's type, read as the producer's own database would read it."""

import re

from seawall.producers.replay.type_names import spell_type

_NAME_AND_SIZES = re.compile(r"([a-z][a-z0-9 ]*)(?:\(([0-9, ]+)\)([a-z ]*))?")


def translated_type(text: str, dialect: str) -> str:
    """As a column declared with it is replayed. Anything but a name with sizes stays as it is."""
    written = _NAME_AND_SIZES.fullmatch(text.strip().lower())
    if written is None:
        return text
    name, sizes = " ".join(f"{written[1]} {written[3] or ''}".split()), re.findall("[0-9]+", written[2] or "")
    spelled = spell_type(name, sizes, dialect)
    # SQLite takes any word for a number, but a slip in a contract must not match one.
    if dialect == "sqlite" and spelled == "numeric":
        return text
    # A contract that gives no precision leaves it open.
    return spelled if sizes else spelled.removesuffix("(0)")
