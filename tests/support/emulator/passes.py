"""fakesnow rewrites a statement in some eighty passes, and spends most of its time walking the tree."""

from collections.abc import Callable
from itertools import filterfalse
from types import CodeType
from typing import Any, Self

from sqlglot import exp

Rewrite = Callable[..., exp.Expr | None]

# By code, because the passes that are lambdas are made anew for each statement.
_ignored: dict[CodeType, dict[type, bool]] = {}


class Passes:
    """Stands in for the statement in a chain of `transform` calls, and walks it again only after a change."""

    def __init__(self, statement: exp.Expr) -> None:
        self.statement = statement
        self._walk()

    def _walk(self) -> None:
        self._nodes = list(self.statement.dfs())
        self._types = set(map(type, self._nodes))

    def transform(self, rewrite: Rewrite, copy: bool, **options: Any) -> Self:
        ignored = _ignored.setdefault(rewrite.__code__, {})
        for node_type in self._types.difference(ignored):
            ignored[node_type] = _ignores(rewrite, node_type, options)
        wanted = set(filterfalse(ignored.get, self._types))
        if not wanted:
            return self
        replaced: set[int] = set()
        for node in [node for node in self._nodes if type(node) in wanted]:
            if replaced and id(node) in replaced:
                continue
            parent, key, index = node.parent, node.arg_key, node.index
            result = rewrite(node, **options)
            if result is node:
                continue
            # As in sqlglot, a pass does not look inside what it has replaced.
            replaced.update(map(id, node.dfs()))
            if node is self.statement:
                self.statement = result
                break
            parent.set(key, result, index)
        if replaced:
            self._walk()
        return self


def _ignores(rewrite: Rewrite, node_type: type, options: dict[str, Any]) -> bool:
    """Whether the pass hands back a node of this type having asked for nothing but its type."""

    class Probe:
        def __getattribute__(self, name: str) -> type:
            if name != "__class__":
                raise LookupError(name)
            return node_type

    probe = Probe()
    try:
        return rewrite(probe, **options) is probe
    except Exception:
        return False
