"""The columns of a table, a CTE or a subquery, and the names that a query can see."""

from dataclasses import dataclass, field

from seawall.lineage.usage import ANY_COLUMN, UNNAMED, Ref, Star


def doubted(refs: set[Ref]) -> set[Ref]:
    return {ref._replace(is_sure=False) for ref in refs}


@dataclass
class Shape:
    columns: list[tuple[str, set[Ref]]] = field(default_factory=list)
    stars: list[Star] = field(default_factory=list)
    is_open: bool = False
    """If so, it may have more columns, and no column's position is known."""

    def has(self, name: str) -> bool:
        return any(name == own for own, _ in self.columns)

    def find(self, name: str) -> set[Ref]:
        passed = {Ref(s.parent, name, s.is_sure) for s in self.stars if name not in s.excluded}
        if self.has(name):
            return doubted(passed).union(*(refs for own, refs in self.columns if own == name))
        return passed.union(*(doubted(refs) for own, refs in self.columns if own.startswith(UNNAMED)))

    def everything(self) -> set[Ref]:
        passed = {Ref(star.parent, ANY_COLUMN, star.is_sure and not star.excluded) for star in self.stars}
        return passed.union(*(refs for _, refs in self.columns))

    def without(self, names: set[str]) -> "Shape":
        return Shape(
            [column for column in self.columns if column[0] not in names],
            [star._replace(excluded=tuple(sorted({*star.excluded, *names}))) for star in self.stars],
            self.is_open,
        )

    def extend(self, other: "Shape") -> None:
        for name, refs in other.columns:
            self.add(name, refs)
        self.stars += [star for star in other.stars if star not in self.stars]
        self.is_open |= other.is_open

    def add(self, name: str, refs: set[Ref]) -> None:
        """A warehouse that allows a name twice renames the second, which is then as good as unnamed."""
        is_own = name and not name.startswith(UNNAMED) and not self.has(name)
        if name and self.has(name):
            self.columns = [(own, old | doubted(refs) if own == name else old) for own, old in self.columns]
        self.columns.append((name if is_own else f"{UNNAMED}{len(self.columns) + 1}", refs))


@dataclass
class Scope:
    ctes: dict[str, Shape] = field(default_factory=dict)
    outer: "Scope | None" = None
    tables: list[tuple[str, Shape]] = field(default_factory=list)
    aliases: dict[str, set[Ref]] = field(default_factory=dict)
    merged: set[str] = field(default_factory=set)
    """The columns of USING, which `*` gives once."""

    def table(self, alias: str) -> Shape | None:
        found = [shape for name, shape in self.tables if name == alias]
        if len(found) > 1:
            both = Shape()
            for shape in found:
                both.extend(shape)
            return both
        return found[0] if found else self.outer.table(alias) if self.outer else None

    def find(self, name: str) -> set[Ref]:
        shapes = [shape for _, shape in self.tables]
        # Were it in another table too, the name would be ambiguous.
        having = [shape for shape in shapes if shape.has(name)]
        found = set[Ref]().union(*(shape.find(name) for shape in having or shapes))
        if not having and self.outer:
            further = self.outer.find(name)
            found |= doubted(further) if found else further
        if name in self.aliases:
            found |= doubted(self.aliases[name]) if having else self.aliases[name]
        if not having and (whole_row := self.table(name)):
            found |= doubted(whole_row.everything())
        return found

    def star(self) -> Shape:
        whole = Shape()
        for _, shape in self.tables:
            whole.extend(shape.without({name for name in self.merged if whole.has(name)}))
        return whole
