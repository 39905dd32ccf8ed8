"""Whether the reader's schema allows every document that the writer's does.

A change passes only where that can be shown. What cannot be shown either way is reported as undecided.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence

from seawall.core.errors import NOWHERE
from seawall.producers.messages.json_schema import documents
from seawall.producers.messages.json_schema.documents import Case, Undecided, are_disjoint, cases, is_nothing
from seawall.producers.messages.json_schema.nodes import (
    UNRESOLVED,
    Node,
    conjuncts,
    is_same,
    item_schemas,
    property_schemas,
)
from seawall.producers.messages.model import BACKWARD, Break, Direction, Message, child

# Keywords that pass only by being the same on both sides, with those that share their meaning.
_OPAQUE: dict[str, list[tuple[str, ...]]] = {
    "array": [("contains", "minContains", "maxContains")],
    "string": [("pattern",)],
}
_UNEVALUATED = {"object": "unevaluatedProperties", "array": "unevaluatedItems"}
_SHOWN_VALUES = 5


def breaks(old: Message, new: Message, direction: Direction) -> list[Break]:
    writer, reader = direction.order(old.definition, new.definition)
    found = _Inclusion(direction).breaks((writer,), reader)
    return [one._replace(place=new.place) if one.place == NOWHERE else one for one in found]


class _Inclusion:
    """A break's column is relative to the schemas that were compared, so that results can be reused."""

    def __init__(self, direction: Direction) -> None:
        self.direction = direction
        self.writer, self.reader = (f"the {side} schema" for side in direction)
        self.known: dict[tuple[frozenset[Node], Node], list[Break]] = {}

    def breaks(self, writers: Sequence[Node], reader: Node) -> list[Break]:
        key = frozenset(writers), reader
        if key in self.known:
            return self.known[key]
        if not reader or any(is_same(writer, reader) for writer in writers):
            return []
        # A recursive schema is assumed to fit while its parts are compared.
        assumed_from = len(self.known)
        self.known[key] = []
        try:
            found = [one for case in cases(writers) for one in self._case(case, reader)]
        except Undecided as error:
            found = [self._undecided(str(error))]
        except re.error as error:
            found = [self._undecided(f"the pattern '{error.pattern!s}' cannot be evaluated")]
        if found:
            for later in list(self.known)[assumed_from:]:
                if not self.known[later]:
                    del self.known[later]
        place = self.direction.in_new(writers[0].place if writers else NOWHERE, reader.place)
        # One cause shows in several cases, as a changed type does for each type that it rules out.
        first = {(one.code, one.column): one for one in reversed(found)}
        self.known[key] = [
            one._replace(place=place) if one.place == NOWHERE else one for one in reversed(first.values())
        ]
        return self.known[key]

    def _break(self, rule: str, cause: str, column: str = "", fix: str = "") -> Break:
        change = "tightening" if self.direction == BACKWARD else "loosening"
        fix = fix or f"Undo the {change}, or publish it as a new major version."
        return Break(NOWHERE, f"json-{rule}", column, cause, fix)

    def _allows(self, rule: str, what: str, column: str = "") -> Break:
        return self._break(rule, f"{self.writer} allows {what}, and {self.reader} does not", column)

    def _undecided(self, why: str) -> Break:
        fix = "Keep that part as it was, or publish the change as a new major version."
        return self._break("undecided", f"it cannot be shown to be safe, because {why}", fix=fix)

    def _case(self, case: Case, reader: Node) -> list[Break]:
        if case.values == []:
            return []
        parts = conjuncts(reader)
        if not all(documents.has_kind(part, case.kind) for part in parts):
            return [self._allows("type", _kind_text(case.kind))]
        if case.values is not None:
            refused = [json.dumps(value) for value in case.values if not documents.allows(reader, value)]
            shown = ", ".join(refused[:_SHOWN_VALUES]) + (" and more" if refused[_SHOWN_VALUES:] else "")
            return [self._allows("value", shown)] if refused else []
        found: list[Break] = []
        for part in parts:
            if not any(is_same(node, part) for node in case.nodes):
                found += self._keywords(case, part)
                found += self._combinators(case, part)
        return found

    def _keywords(self, case: Case, reader: Node) -> Iterator[Break]:
        if "enum" in reader:
            yield self._allows("value", f"{_kind_text(case.kind)} outside {self.reader}'s fixed values")
        (low, high), (lowest, highest) = case.limits, documents.limits([reader], case.kind)
        size = documents.SIZES.get(case.kind)
        what = {None: "a value", "Length": "a length"}.get(size, f"a number of {str(size).lower()}")
        if low < lowest:
            yield self._allows("bound", f"{what} {'up to' if lowest[1] else 'below'} {lowest[0]}")
        if high > highest:
            yield self._allows("bound", f"{what} {'from' if highest[1] else 'above'} {highest[0]}")
        if case.kind in ("integer", "number") and (step := reader.get("multipleOf")):
            steps = case.each("multipleOf") + [1] * (case.kind == "integer")
            if not any(documents.divides(step, own) for own in steps):
                yield self._allows("bound", f"a value that is no multiple of {step}")
        if case.kind == "string" and "format" in reader and reader["format"] not in case.each("format"):
            yield self._allows("format", f"text that is no {reader['format']}")
        for group in [*_OPAQUE.get(case.kind, ()), (UNRESOLVED,)]:
            if group[0] in reader and not _has_same(case, reader, group):
                yield self._undecided(
                    f"{self.reader} has a different `{group[0].replace(UNRESOLVED, '$ref')}`"
                )
        if reader.get(keyword := _UNEVALUATED.get(case.kind, "")):
            yield self._undecided(f"a schema with `{keyword}` changed")
        if case.kind == "object":
            yield from self._object(case, reader)
        elif case.kind == "array":
            yield from self._array(case, reader)

    def _combinators(self, case: Case, reader: Node) -> Iterator[Break]:
        for keyword in ("anyOf", "oneOf"):
            if keyword not in reader or _has_same(case, reader, (keyword,)):
                continue
            possible = [branch for branch in reader[keyword] if not are_disjoint(case, branch)]
            if not possible:
                yield self._allows("branch", f"{_kind_text(case.kind)} that fits no branch of `{keyword}`")
            elif nearest := min((self._case(case, branch) for branch in possible), key=len):
                yield from nearest
            elif keyword == "oneOf" and len(possible) > 1:
                yield self._undecided(f"a document may fit several branches of {self.reader}'s `oneOf`")
        if "not" in reader and not are_disjoint(case, reader["not"]):
            is_implied = any(not self.breaks([reader["not"]], one) for one in case.excluded)
            if not is_implied:
                yield self._undecided(f"{self.reader} has a different `not`")
        if "if" in reader and not _has_same(case, reader, ("if", "then", "else")):
            yield from self._conditional(case, reader)

    def _conditional(self, case: Case, reader: Node) -> Iterator[Break]:
        condition = reader["if"]
        twins = [node for node in case.nodes if is_same(node.get("if"), condition)]
        for outcome, given in (("then", [condition]), ("else", [])):
            never = are_disjoint(case, condition) if given else not self._case(case, condition)
            if outcome not in reader or never:
                continue
            known = conjuncts(*case.nodes, *given, *(twin[outcome] for twin in twins if outcome in twin))
            found = self._case(Case(case.kind, tuple(known), case.excluded), reader[outcome])
            if found and not twins and case.each("if"):
                yield self._undecided(f"{self.reader} has a different `if`")
            else:
                yield from (one._replace(cause=f"under `{outcome}`, {one.cause}") for one in found)

    def _object(self, case: Case, reader: Node) -> Iterator[Break]:
        for name in reader.get("required", ()):
            if name not in case.required:
                cause = f"{self.reader} requires it, and {self.writer} does not"
                fix = "Make it optional." if self.direction == BACKWARD else "Keep it required."
                place = self.direction.in_new(NOWHERE, reader.get("properties", {}).get(name, reader).place)
                yield self._break("required", cause, name, fix)._replace(place=place)
        declared = dict.fromkeys(name for properties in case.each("properties") for name in properties)
        for name in {**declared, **reader.get("properties", {})}:
            for schema in property_schemas(reader, name):
                yield from self._property(name, case.property(name), schema, name in declared)
        yield from self._other_properties(case, reader)

        def may_occur(name: str) -> bool:
            return not any(map(is_nothing, case.property(name)))

        for name, needs in reader.get("dependentRequired", {}).items():
            given = case.required.union(
                [name], *(one.get(name, ()) for one in case.each("dependentRequired"))
            )
            if may_occur(name) and (missing := [need for need in needs if need not in given]):
                yield self._allows("required", f"it without {', '.join(missing)}", name)
        for name, schema in reader.get("dependentSchemas", {}).items():
            own = [one[name] for one in case.each("dependentSchemas") if name in one]
            if may_occur(name):
                yield from self._case(Case("object", tuple(conjuncts(*case.nodes, *own)), ()), schema)
        if "propertyNames" in reader:
            names = [Node(type=["string"]), *case.each("propertyNames")]
            if self.breaks(names, reader["propertyNames"]):
                yield self._undecided(f"{self.reader} has a different `propertyNames`")

    def _property(
        self, name: str, writers: Sequence[Node], reader: Node, is_declared: bool
    ) -> Iterator[Break]:
        found = self.breaks(writers, reader)
        if found and is_nothing(reader):
            yield self._allows("property-refused", "this property", name)._replace(place=found[0].place)
        elif found and not is_declared and not any(writers):
            cause = (
                f"{self.writer} is open, so it allows any value under this name, and {self.reader} does not"
            )
            fix = "Keep the property, or close the object with `additionalProperties: false`."
            if self.direction == BACKWARD:
                fix = "To let an open object gain properties, make `compatibility` forward or leave it out."
            yield self._break("open-object", cause, name, fix)._replace(place=found[0].place)
        else:
            yield from (one._replace(column=child(name, one.column).rstrip(".")) for one in found)

    def _other_properties(self, case: Case, reader: Node) -> Iterator[Break]:
        """Names that neither side lists. Any one of the writer's nodes is enough to rule them out."""
        patterns = reader.get("patternProperties", {})
        for pattern, schema in [*patterns.items(), (None, reader.get("additionalProperties"))]:
            if not schema:
                continue
            attempts = []
            for node in case.nodes or (Node(),):
                own = node.get("patternProperties", {})
                options = [[one] for key, one in own.items() if pattern is not None or key not in patterns]
                options.append([node["additionalProperties"]] if "additionalProperties" in node else [])
                options = [[own[pattern]]] if pattern in own else options
                attempts.append([one for option in options for one in self.breaks(option, schema)])
            found = min(attempts, key=len)
            if found and is_nothing(schema):
                yield self._allows("closed-object", "properties that it does not list")
            else:
                yield from (one._replace(column=child("value", one.column).rstrip(".")) for one in found)

    def _array(self, case: Case, reader: Node) -> Iterator[Break]:
        longest = case.limits[1][0]
        if reader.get("uniqueItems") and not any(case.each("uniqueItems")) and longest > 1:
            yield self._allows("bound", "repeated items")
        listed = max(len(node.get("prefixItems", ())) for node in (*case.nodes, reader))
        for position in range(math.floor(min(listed + 1, longest))):
            writers = [one for node in case.nodes for one in item_schemas(node, position)]
            for schema in item_schemas(reader, position):
                yield from self.breaks(writers, schema)


def _has_same(case: Case, reader: Node, keywords: tuple[str, ...]) -> bool:
    return any(all(is_same(node.get(word), reader.get(word)) for word in keywords) for node in case.nodes)


def _kind_text(kind: str) -> str:
    return {"null": "null", "number": "a fraction"}.get(kind, f"{'an' if kind[0] in 'aio' else 'a'} {kind}")
