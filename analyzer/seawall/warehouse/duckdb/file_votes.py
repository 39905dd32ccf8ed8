"""How many files become one table. `macros/catalog/file_votes.sql` has the same rules, and explains them."""

import re
from dataclasses import dataclass, field

from seawall.core.types import keeps_every_value, parse_type
from seawall.warehouse.duckdb.file_scans import Scan

BLANK = '"NULL"'
"""The type of a column that has no values."""

State = str | None
"""A column's type, or None where it is absent."""
Stacks = dict[str, list[State]]


@dataclass
class File:
    name: str
    columns: dict[str, str]
    votes: dict[str, State] = field(default_factory=dict)


def cast_votes(scan: Scan, files: list[File], stacks: Stacks | None) -> None:
    """`files` are the newly read ones, oldest first."""
    filled = [file for file in files if file.columns]
    first = min(filled, key=lambda file: file.name, default=None)
    for file in filled:
        if stacks is not None:
            file.votes = {**dict.fromkeys(stacks), **file.columns}
            continue
        newest = filled[-1].columns
        file.votes = dict.fromkeys(first.columns if first and file is filled[-1] else ())
        for name, data_type in file.columns.items():
            agrees = newest.get(name) == data_type or (name in newest and scan.guesses(file.name, name))
            if agrees or file is first:
                file.votes[name] = data_type


def count_votes(scan: Scan, files: list[File], stacks: Stacks, accepted: dict[str, str]) -> Stacks:
    votes: dict[str, dict[State, bool]] = {}
    for file in files:
        for name, state in file.votes.items():
            votes.setdefault(name, {}).setdefault(state, scan.guesses(file.name, name))
    counted = {}
    for name, states in votes.items():
        old = [*([accepted[name]] if name in accepted else []), *stacks.get(name, [])]
        counted[name] = _next_stack(old, list(states), list(states.values())[-1])
    return counted or stacks


def agreed_columns(stacks: Stacks, files: list[File]) -> dict[str, str]:
    tops = {name: top for name, stack in stacks.items() if (top := stack[-1])}
    whole = (file for file in sorted(files, key=lambda file: file.name) if tops.keys() <= file.columns.keys())
    order = next((file.columns for file in whole), tops)
    return {name: tops[name] for name in order if name in tops}


def _next_stack(old: list[State], votes: list[State], is_guessed: bool) -> list[State]:
    states = [state for state in votes if state != BLANK]
    if not any(states) and states != votes:
        return [next(filter(None, reversed(old)), BLANK), *states]
    kept = [held for held in dict.fromkeys(old) if any(_fits(state, held, False) for state in states)]
    new: list[State] = []
    for state in states:
        if not any(_fits(state, held, is_guessed) for held in kept + new):
            new.append(state)
    return kept + sorted(new, key=lambda state: (state is None, not _widens(old[0] if old else None, state)))


def _widens(old: State, new: State) -> bool:
    return bool(old and new and keeps_every_value(parse_type(old, "duckdb"), parse_type(new, "duckdb")))


def _fits(state: State, held: State, is_guessed: bool) -> bool:
    if state == held or not state or not held:
        return state == held
    pattern = re.escape(state).replace(BLANK, ".+").replace(r"JSON\[\]", r".+\[\]")
    if is_guessed:
        pattern = pattern.replace("BIGINT", "(?:BIGINT|DOUBLE)").replace("DATE", "(?:DATE|TIMESTAMP)")
        pattern += "|VARCHAR"
    return state != "JSON[]" and re.fullmatch(pattern, held) is not None
