"""DO blocks and the bodies of functions and procedures."""

import re
from collections.abc import Callable
from typing import NamedTuple

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.conditions import decide
from seawall.producers.replay.failures import Broken, Refused
from seawall.producers.replay.session import doubt_changes
from seawall.producers.replay.tokens import Cursor

_ENDS = ("END", "ELSE", "ELSIF", "ELSEIF", "EXCEPTION", "WHEN", "UNTIL")
_CONDITIONAL = "it runs in a loop, or under a condition that depends on more than the schema"
_SCHEMA_ERROR = re.compile(r"duplicate_\w+|undefined_\w+")


class _Choice(NamedTuple):
    branches: list[tuple[Cursor | None, list["_Step"]]]
    """The condition is None for ELSE."""


class _Loop(NamedTuple):
    header: Cursor
    steps: list["_Step"]


class _Scope(NamedTuple):
    steps: list["_Step"]
    handlers: list[tuple[set[str], list["_Step"]]]


_Step = Cursor | _Choice | _Loop | _Scope


def _steps(cursor: Cursor) -> list[_Step]:
    steps: list[_Step] = []
    while cursor and not cursor.at(*_ENDS):
        if cursor.at("< <", "<<"):
            cursor.until((">", ">>"))
            cursor.take("> >", ">>")
        elif cursor.peek(1) == ":" and cursor.peek(2) != "=":
            cursor.position += 2
        elif not cursor.take(";"):
            steps.append(_step(cursor))
    return steps


def _step(cursor: Cursor) -> _Step:
    step: _Step
    if cursor.at("DECLARE") and cursor.dialect != "mysql":
        return cursor.until(("BEGIN",))
    if cursor.take("BEGIN"):
        step = _Scope(_steps(cursor), [])
        cursor.take("EXCEPTION")
        while cursor.take("WHEN"):
            conditions = {token.text.lower() for token in _before_then(cursor).tokens} - {"or"}
            step.handlers.append((conditions, _steps(cursor)))
    elif cursor.take("IF"):
        step = _Choice([(_before_then(cursor), _steps(cursor))])
        while word := cursor.take("ELSIF", "ELSEIF", "ELSE"):
            step.branches.append((None if word == "ELSE" else _before_then(cursor), _steps(cursor)))
    elif cursor.take("CASE"):
        step = _Loop(cursor.until(("WHEN",)), [])
        while word := cursor.take("WHEN", "ELSE"):
            if word == "WHEN":
                _before_then(cursor)
            step.steps.extend(_steps(cursor))
    elif cursor.at("FOR", "FOREACH", "WHILE", "LOOP", "REPEAT"):
        header = cursor.until(("LOOP", "DO", "REPEAT"))
        cursor.next()
        step = _Loop(header, _steps(cursor))
        cursor.until(("END",))
    else:
        return cursor.until((";",))
    if not cursor.take("END"):
        raise Broken("a block lacks its END")
    cursor.until((";",))
    return step


def _before_then(cursor: Cursor) -> Cursor:
    condition = cursor.until(("THEN",))
    cursor.expect("THEN")
    return condition


class Block:
    def __init__(self, catalog: Catalog, run_statement: Callable[[Cursor, bool], None]) -> None:
        """`run_statement` is told whether a handler is waiting for its errors."""
        self._catalog, self._run_statement = catalog, run_statement
        self._guards = 0
        self._is_certain = True
        self._has_returned = False
        self._may_have_returned = False

    def run(self, body: Cursor) -> None:
        steps = _steps(body)
        body.finish()
        self._run(steps)

    def _run(self, steps: list[_Step]) -> None:
        for step in steps:
            if self._has_returned:
                return
            if self._may_have_returned and self._is_certain:
                self._perhaps([step])
            elif isinstance(step, _Choice):
                self._choose(step)
            elif isinstance(step, _Loop):
                self._perhaps(step.steps)
            elif isinstance(step, _Scope):
                self._enter(step)
            elif step.at("RETURN", "LEAVE", "EXIT") and step.peek(1) not in ("NEXT", "QUERY"):
                self._run_statement(step.copy(), False)
                self._has_returned = self._is_certain and step.peek() == "RETURN"
                self._may_have_returned |= self._is_certain or step.peek() != "EXIT"
            else:
                self._run_statement(step.copy(), self._guards > 0)

    def _perhaps(self, steps: list[_Step], reason: str = _CONDITIONAL) -> None:
        """Runs steps that the database may not, and puts whatever they change in doubt."""
        before, was_certain = self._catalog.snapshot(), self._is_certain
        self._is_certain = False
        try:
            self._run(steps)
        finally:
            self._is_certain = was_certain
        doubt_changes(self._catalog, before, reason)

    def _choose(self, choice: _Choice) -> None:
        answers = [
            decide(test.copy(), self._catalog) if test is not None else True for test, _ in choice.branches
        ]
        for index, (answer, (_, steps)) in enumerate(zip(answers, choice.branches, strict=True)):
            if answer and None not in answers[:index]:
                self._run(steps)
            elif answer is not False:
                self._perhaps(steps)
            if answer:
                return

    def _enter(self, scope: _Scope) -> None:
        if not scope.handlers:
            self._run(scope.steps)
            return
        before, refusal = self._catalog.snapshot(), None
        data_handlers = [
            steps for names, steps in scope.handlers if not all(map(_SCHEMA_ERROR.fullmatch, names))
        ]
        self._guards += 1
        try:
            if data_handlers:
                self._perhaps(scope.steps, "the block passes over errors, so it may change nothing")
            else:
                self._run(scope.steps)
        except Refused as error:
            refusal = error
        finally:
            self._guards -= 1
        if not refusal:
            for steps in data_handlers:
                self._perhaps(steps)
            return
        handler = next(
            (steps for names, steps in scope.handlers if names & {refusal.condition, "others"}), None
        )
        if handler is None:
            raise refusal
        self._catalog.restore(before)
        self._run(handler)
