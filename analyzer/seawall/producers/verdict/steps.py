"""One change to a table, in the words that an announcement lists it by."""

import shlex
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

from seawall.contracts.definitions import Announcement
from seawall.core.types import matches, parse_type

StepKind = Literal["drop", "rename", "retype", "nullable", "not_null", "add", "rename_table", "retire"]
_LISTS: tuple[StepKind, ...] = ("drop", "nullable", "not_null", "add")
_MAPPINGS: tuple[StepKind, ...] = ("rename", "retype")


class Step(NamedTuple):
    kind: StepKind
    column: str = ""
    target: str = ""
    """The new name or type."""

    def __str__(self) -> str:
        return f"{self.kind} {self.argument}".strip()

    @property
    def argument(self) -> str:
        return "=".join(filter(None, (self.column, self.target)))

    @property
    def flag(self) -> str:
        return f"--{self.kind.replace('_', '-')} {self.argument and shlex.quote(self.argument)}".strip()

    @property
    def subject(self) -> tuple[str, str]:
        return self.kind, self.column.lower()

    def is_named_in(self, texts: Iterable[str]) -> bool:
        return _folded(str(self)) in map(_folded, texts)

    def covers(self, made: "Step", dialect: str) -> bool:
        """Whether announcing this step warned of the one that was made."""
        if self.subject != made.subject:
            return False
        is_same_type = self.kind == "retype" and matches(
            parse_type(self.target, dialect), parse_type(made.target, dialect)
        )
        return is_same_type or _folded(self.target) == _folded(made.target)


def steps_of(announced: Announcement) -> list[Step]:
    steps = [Step(kind, column) for kind in _LISTS for column in getattr(announced, kind)]
    steps += [
        Step(kind, str(column), str(target))
        for kind in _MAPPINGS
        for column, target in getattr(announced, kind).items()
    ]
    steps += [Step("rename_table", target=announced.rename_table)] if announced.rename_table else []
    return [*steps, Step("retire")] if announced.retire else steps


def with_steps(announced: Announcement, steps: Iterable[Step]) -> Announcement:
    """A step takes the place of one of its kind for the same column."""
    merged = {step.subject: step for step in (*steps_of(announced), *steps)}.values()

    def targets(kind: StepKind) -> dict[str, str]:
        return {step.column: step.target for step in merged if step.kind == kind}

    return replace(
        announced,
        drop=tuple(targets("drop")),
        nullable=tuple(targets("nullable")),
        not_null=tuple(targets("not_null")),
        add=tuple(targets("add")),
        rename=targets("rename"),
        retype=targets("retype"),
        rename_table=targets("rename_table").get(""),
        retire=bool(targets("retire")),
    )


def _folded(text: str) -> str:
    return "".join(text.lower().split())
