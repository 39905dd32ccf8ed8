"""DO blocks and the bodies of functions and procedures."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from seawall.producers.replay.catalog import Catalog
from seawall.producers.replay.expressions import decide
from seawall.producers.replay.failures import Broken, Refused
from seawall.producers.replay.guards import run_worst
from seawall.producers.replay.session import doubt_changes
from seawall.producers.replay.tokens import Cursor, read
from seawall.producers.replay.variables import assignments, forget

_ENDS = ("END", "ELSE", "ELSIF", "ELSEIF", "EXCEPTION", "WHEN", "UNTIL")
_IN_A_LOOP = "it runs in a loop"
_ANY_ERROR = ("others", "other", "statement_error")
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
_Leaving = Literal["no", "perhaps", "yes"]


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
        declarations = cursor.until(("BEGIN",))
        return _Scope([declarations, _step(cursor)], [])
    if cursor.take("BEGIN NOT ATOMIC", "BEGIN"):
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
        subject, step = cursor.until(("WHEN",)), _Choice([])
        while word := cursor.take("WHEN", "ELSE"):
            test = _before_then(cursor) if word == "WHEN" else None
            if test and subject:
                test = read(f"({subject.text()}) = ({test.text()})", cursor.dialect)
            step.branches.append((test, _steps(cursor)))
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


def _leaves(step: Cursor) -> _Leaving:
    """Whether what follows is skipped. After MySQL's handler of errors, any of it may fail unnoticed."""
    if step.at("RETURN"):
        return "no" if step.peek(1) in ("NEXT", "QUERY") else "yes"
    is_handler = step.at("DECLARE") and step.has("HANDLER FOR") and not step.has("NOT FOUND")
    return "perhaps" if is_handler or step.at("LEAVE", "EXIT", "CONTINUE", "ITERATE") else "no"


def _assigned(steps: list[_Step]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Cursor):
            yield from (name for name, _ in assignments(step))
        elif isinstance(step, _Loop):
            yield from _assigned([step.header, *step.steps])
        elif isinstance(step, _Scope):
            yield from _assigned([*step.steps, *(inner for _, handler in step.handlers for inner in handler)])
        else:
            yield from _assigned([inner for _, branch in step.branches for inner in branch])


class Block:
    def __init__(
        self, catalog: Catalog, run_statement: Callable[[str, bool], None], *, is_guarded: bool
    ) -> None:
        """`is_guarded`, which `run_statement` is told too, says that a handler is waiting for errors."""
        self._catalog, self._run_statement, self._is_guarded = catalog, run_statement, is_guarded
        self._has_left: _Leaving = "no"

    def run(self, body: Cursor) -> None:
        steps = _steps(body)
        body.finish()
        self._run(steps)

    def _run(self, steps: list[_Step]) -> None:
        for position, step in enumerate(steps):
            if self._has_left != "no":
                if self._has_left == "perhaps":
                    self._either([steps[position:], []])
                    self._has_left = "perhaps"
                return
            if isinstance(step, _Choice):
                self._choose(step)
            elif isinstance(step, _Loop):
                self._loop(step)
            elif isinstance(step, _Scope):
                self._enter(step)
            else:
                self._run_statement(step.text(), self._is_guarded)
                self._has_left = _leaves(step)

    def _either(self, branches: list[list[_Step]]) -> None:
        blocks = [Block(self._catalog, self._run_statement, is_guarded=False) for _ in branches]
        run_worst(self._catalog, [partial(b._run, steps) for b, steps in zip(blocks, branches, strict=True)])
        ends = {block._has_left for block in blocks}
        self._has_left = ends.pop() if len(ends) == 1 else "perhaps"

    def _loop(self, loop: _Loop) -> None:
        """It may run any number of times, so whatever it changes is in doubt."""
        before, names = self._catalog.snapshot(), list(_assigned([loop]))
        forget(names, self._catalog)
        self._run(loop.steps)
        forget(names, self._catalog)
        doubt_changes(self._catalog, before, _IN_A_LOOP)
        self._has_left = "no" if self._has_left == "no" else "perhaps"

    def _choose(self, choice: _Choice) -> None:
        possible = []
        for test, steps in [*choice.branches, (None, [])]:
            answer = True if test is None else decide(test, self._catalog)
            possible += [] if answer is False else [steps]
            if answer:
                break
        if len(possible) == 1:
            self._run(possible[0])
        else:
            self._either(possible)

    def _enter(self, scope: _Scope) -> None:
        if scope.handlers:
            self._handle(scope)
        else:
            self._run(scope.steps)
        # What it declared may have hidden a variable of the block around it.
        declarations = [
            step for step in scope.steps if isinstance(step, Cursor) and step.at("DECLARE", "LET")
        ]
        forget(_assigned(list(declarations)), self._catalog)

    def _handle(self, scope: _Scope) -> None:
        catalog, before, refusal = self._catalog, self._catalog.snapshot(), None
        was_guarded, self._is_guarded = self._is_guarded, True
        try:
            self._run(scope.steps)
        except Refused as error:
            refusal = error
        finally:
            self._is_guarded = was_guarded
        if refusal:
            wanted = {refusal.condition, *_ANY_ERROR}
            if (handler := next((steps for names, steps in scope.handlers if names & wanted), None)) is None:
                raise refusal
            # Snowflake's DDL has been committed already.
            if catalog.dialect != "snowflake":
                catalog.restore(before)
            forget(_assigned(scope.steps), catalog)
            self._run(handler)
        elif on_data := [
            steps for names, steps in scope.handlers if not all(map(_SCHEMA_ERROR.fullmatch, names))
        ]:
            catalog.restore(before)
            self._either([scope.steps, *on_data])
