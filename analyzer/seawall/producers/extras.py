"""The inputs that need a library which the base install leaves out."""

from seawall.core.errors import CouldNotCheck
from seawall.core.requirements import how_to_install


def missing_extra(extra: str) -> CouldNotCheck:
    return CouldNotCheck(f"Reading {extra.title()} needs the `{extra}` extra. {how_to_install(extra)}")
