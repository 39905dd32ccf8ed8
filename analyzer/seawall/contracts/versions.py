"""Contract versions. They stay as they were written, and are ordered by their numbers."""

import re
from typing import Literal

Bump = Literal["major", "minor", "patch"]
BUMPS: tuple[Bump, ...] = ("major", "minor", "patch")
VERSION = re.compile(r"[vV]?[0-9]{1,9}([.-][0-9]{1,9}){0,3}")


def version_numbers(version: str) -> tuple[int, ...]:
    """`1.10` sorts above `1.9`, and equals `1.10.0`."""
    return (*map(int, re.findall("[0-9]+", version)), 0, 0, 0, 0)[:4]


def major(version: str) -> int:
    return version_numbers(version)[0]


def bump_between(old: str, new: str) -> Bump | None:
    """None if the version did not rise."""
    before, after = version_numbers(old), version_numbers(new)
    if after <= before:
        return None
    return "major" if after[0] > before[0] else "minor" if after[1] > before[1] else "patch"


def bumped(version: str, bump: Bump) -> str:
    """The next version, with the same prefix and at least as many parts."""
    position = BUMPS.index(bump)
    numbers = [*version_numbers(version)[:position], version_numbers(version)[position] + 1]
    numbers += [0] * (len(re.findall("[0-9]+", version)) - len(numbers))
    return (version[0] if version[0] in "vV" else "") + ".".join(map(str, numbers))
