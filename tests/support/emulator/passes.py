"""fakesnow rewrites a statement in some eighty passes, and spends most of its time walking the tree."""

from collections.abc import Callable
from typing import Any, Self

from sqlglot import exp


class Passes:
    """Stands in for the statement in a chain of `transform` calls, and walks it again only after a change."""

    def __init__(self, statement: exp.Expr) -> None:
        self.statement = statement
        self._nodes = list(statement.dfs())

    def transform(self, rewrite: Callable[..., exp.Expr | None], copy: bool, **options: Any) -> Self:
        replaced: set[int] = set()
        for node in self._nodes:
            if replaced and id(node) in replaced:
                continue
            parent, key, index = node.parent, node.arg_key, node.index
            result = rewrite(node, **options) if options else rewrite(node)
            if result is node:
                continue
            # As in sqlglot, a pass does not look inside what it has replaced.
            replaced.update(map(id, node.dfs()))
            if node is self.statement:
                self.statement = result
                break
            parent.set(key, result, index)
        if replaced:
            self._nodes = list(self.statement.dfs())
        return self
