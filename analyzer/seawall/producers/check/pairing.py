"""Which produced table a contract is about."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from seawall.contracts.binding import BoundSource
from seawall.core.errors import Place
from seawall.producers.produced import ProducedSchema, ProducedTable


class TableName(NamedTuple):
    namespace: str | None
    name: str
    is_relation: bool = False
    """The start of a source id is only a hint at the schema, but a `relation` names one."""


class Match(NamedTuple):
    schema: ProducedSchema
    table: ProducedTable
    renamed_from: str | None = None

    @property
    def label(self) -> str:
        return ".".join(filter(None, (self.table.namespace, self.table.name)))


def names_of(source: BoundSource) -> list[TableName]:
    """In lower case, the most telling first."""
    names = []
    if relation := source.registry.get("relation"):
        names.append(_split(relation, is_relation=True))
    for contract in reversed(source.contracts):
        if physical := odcs_object(contract.odcs).get("physicalName"):
            names.append(_split(str(physical)))
    names = names or [TableName(None, source.source_id.lower()), _split(source.source_id)]
    return list(dict.fromkeys(names))


def odcs_object(leftovers: Mapping[str, Any]) -> Mapping[str, Any]:
    return leftovers.get("object") or {}


class Tables:
    def __init__(self, schemas: Sequence[ProducedSchema]) -> None:
        self.schemas = schemas
        self._current: dict[str, list[Match]] = {}
        self._former: dict[str, list[Match]] = {}
        for schema in schemas:
            for table in schema.tables:
                self._current.setdefault(table.name.lower(), []).append(Match(schema, table))
                for name in {name.lower(): name for name in table.former_names}.values():
                    bare = name.rpartition(".")[2]
                    self._former.setdefault(bare.lower(), []).append(Match(schema, table, bare))
        self.namespaces = {(table.namespace or "").lower() for schema in schemas for table in schema.tables}

    def find(self, source: BoundSource) -> list[Match]:
        """Several where the name is ambiguous."""
        for index in (self._current, self._former):
            for wanted in names_of(source):
                if found := self._narrowed(index.get(wanted.name, []), wanted, source.source_id):
                    return found
        return []

    def dropped_at(self, source: BoundSource) -> Place | None:
        places = (s.dropped_tables.get(name.name) for name in names_of(source) for s in self.schemas)
        return next(filter(None, places), None)

    def _narrowed(self, found: list[Match], wanted: TableName, source_id: str) -> list[Match]:
        if wanted.namespace:
            inside = [m for m in found if _is_in(m.table.namespace, wanted.namespace)]
            # Where the id starts with a real schema, a namesake in another one does not stand in.
            is_real = wanted.namespace.rpartition(".")[2] in self.namespaces
            found = inside or [m for m in found if not (is_real and m.table.namespace)]
        if len({(id(match.schema), match.table.namespace) for match in found}) > 1:
            return found
        return [m for m in found if m.table.name == source_id.rpartition(".")[2]] or found


def labels(matches: Iterable[Match]) -> str:
    return " or ".join(f"{m.label} ({m.table.place})" if m.table.place.path else m.label for m in matches)


def _is_in(namespace: str | None, wanted: str) -> bool:
    return f".{wanted}".endswith(f".{(namespace or '?').lower()}")


def _split(name: str, *, is_relation: bool = False) -> TableName:
    namespace, _, table = name.lower().replace('"', "").replace("`", "").strip().rpartition(".")
    return TableName(namespace or None, table, is_relation)
