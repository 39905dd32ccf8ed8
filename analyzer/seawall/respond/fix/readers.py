"""Finding what reads a changed table, and how each reader can be given its old columns."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Literal

import sqlglot
from sqlglot import exp

from seawall.core.files import shown_path
from seawall.dbt_project.calls import read_calls
from seawall.dbt_project.manifest import Manifest, Node, reached
from seawall.lineage.usage import EPHEMERAL_PREFIX
from seawall.respond.fix.code import Code, Edit, edited, is_config, source_call, word, written_name
from seawall.respond.fix.rewriting import Way, rewrite
from seawall.respond.fix.scopes import Unsure
from seawall.respond.fix.shape import Shape
from seawall.respond.fix.tables import ChangedTable, Unfixable
from seawall.respond.fix.trial import Patch, Trial

Route = Literal["text", "macro", "around", "view", "stand_in"]
"""Where the edit goes: in the reader's text, in a macro that it calls, around the whole of it, in a view
that it then reads, or in a model that stands in for a package's."""


@dataclass
class Reader:
    node: Node
    path: Path
    code: Code
    shape: Shape
    """The table as this reader gets it, with the changes that it has yet to follow."""
    is_shielded: bool
    route: Route = "text"
    way: Way = "subquery"
    macro_files: tuple[Path, ...] = ()

    @property
    def name(self) -> str:
        return str(self.node["name"])

    @property
    def sql(self) -> str:
        """As compiled before the patch."""
        return self.node.get("compiled_code") or ""

    def unfixable(self, reason: str) -> Unfixable:
        hand = f"Make it ready by hand, and pass --except {self.name}"
        return Unfixable(f"{self.name} ({shown_path(self.path)}) {reason}. {hand}")


def sources_of(manifest: Manifest, source_id: str) -> list[Node]:
    """The dbt source, and then the others on the same table."""
    if (own := manifest.sources.get(source_id)) is None:
        raise Unfixable("this checkout has no such dbt source")
    place = own["relation_name"].replace('"', "").lower()
    same = (n for n in manifest.sources.values() if n["relation_name"].replace('"', "").lower() == place)
    return [own, *(node for node in same if node is not own)]


def possible_readers(manifest: Manifest, table: ChangedTable, sources: list[Node]) -> list[str]:
    """Also those that write its name out, or that the pause held for a read that dbt does not know."""
    keys = {source["unique_id"] for source in sources}
    name = written_name(sources[0])
    naming = manifest.with_callers(
        [k for k in manifest.macro_calls if name.search(manifest.macros[k]["macro_sql"])]
    )
    held = {node["unique_id"] for node in manifest.models if node["name"] in table.held_models}
    return [
        key
        for key, node in manifest.nodes.items()
        if node.get("raw_code") and node["package_name"] != "seawall" and not node.get("test_metadata")
        if node["resource_type"] != "operation"
        and (
            keys.intersection(manifest.parents[key])
            or naming.intersection(node["depends_on"].get("macros") or ())
            or (name.search(node["raw_code"]) and name.search(Code(node["raw_code"]).bare))
            or (
                key in held
                and held.isdisjoint(manifest.upstream([key]))
                and keys.isdisjoint(manifest.upstream([key]))
            )
        )
    ]


def own_part(text: str, node: Node) -> tuple[int, int]:
    """A file may hold several snapshots."""
    block = rf"(?s)\{{%-?\s*snapshot\s+{re.escape(node['name'])}\s*-?%\}}(.*?)\{{%-?\s*endsnapshot"
    found = re.search(block, text) if node["resource_type"] == "snapshot" else None
    return found.span(1) if found else (0, len(text))


def read_reader(trial: Trial, patch: Patch, key: str, table: ChangedTable, sources: list[Node]) -> Reader:
    node = trial.manifest.nodes[key]
    path = trial.path_of(node)
    text = patch.original(path).text if path.suffix in (".sql", ".py") else node["raw_code"]
    code = Code(text[slice(*own_part(text, node))])
    shields = {call[1] == "seawall." for call in source_call(sources).finditer(code.jinja)}
    is_shielded = True in shields or f"seawall_source:{table.source_id}" in node.get("tags", ())
    reader = Reader(node, path, code, table.shielded_shape if is_shielded else table.shape, is_shielded)
    if len(shields) > 1 and table.shielded_shape.changes != table.shape.changes:
        raise reader.unfixable("reads the table both with seawall.source() and without")
    return reader


def choose_route(reader: Reader, trial: Trial, patch: Patch, sources: list[Node]) -> bool:
    """Whether it needs the old columns back. One that is pinned to a contract version gets them from that."""
    code, is_own = reader.code, reader.node["package_name"] == trial.project.name
    if not is_own:
        reader.route = "stand_in"
        return True
    calls = code.other_calls(sources)
    for tag in filter(is_config, calls):
        if any(word(change.old).search(tag[0]) for change in reader.shape.changes):
            raise reader.unfixable("reads the table in a hook")
    if reader.path.suffix != ".sql" or not all(map(is_config, calls)):
        if re.search(source_call(sources).pattern + r"\s*\.", code.jinja) or not source_call(sources).search(
            code.text
        ):
            raise reader.unfixable("reads the table in a way that cannot be pointed elsewhere")
        reader.route = "view"
        return True

    macros = _macros_of(trial.manifest, reader.node)
    files = {trial.path_of(macro) for macro in macros if macro["package_name"] == trial.project.name}
    reader.macro_files = tuple(
        file for file in sorted(files) if Code(patch.original(file).text).tables(sources)
    )
    pinned = [call for call in read_calls(code.text).sources if call.source_id in [*map(_id_of, sources)]]
    written, compiled = (
        len(code.tables(sources)),
        len(Code(_own_sql(reader), has_jinja=False).tables(sources)),
    )
    if reader.macro_files:
        reader.route = "macro"
    elif not written and passes_table_on(reader, sources):
        reader.route = "around"
    elif compiled > written + len(pinned) and not (written and re.search(r"\{%-?\s*for\b", code.text)):
        raise reader.unfixable("gets the table's name from a macro or a var")
    elif not written and not pinned:
        raise reader.unfixable("reads the table by a route that its SQL does not show")
    return bool(written) or reader.route != "text"


def choose_way(reader: Reader, manifest: Manifest, sources: list[Node]) -> bool:
    """Whether its text needs any edit. A macro's SQL cannot be edited, so it must get the old column."""
    code, compiled = reader.code, Code(_own_sql(reader))
    unseen = [code.jinja, *(macro["macro_sql"] for macro in _macros_of(manifest, reader.node))]
    unseen += [str(manifest.project.settings.get("vars"))] * bool(re.search(r"\bvar\s*\(", " ".join(unseen)))
    names = [word(change.old) for change in reader.shape.changes]
    is_in_jinja = any(name.search(source_call(sources).sub("", text)) for name in names for text in unseen)
    table_name = sources[0]["identifier"]
    ways: tuple[Way, ...] = ("entry",) if is_in_jinja else ("uses", "entry")
    for way in ways:
        with suppress(Unsure):
            due = rewrite(compiled, compiled.tables(sources), table_name, reader.shape, way)
            if (
                not due
                and not is_in_jinja
                and not any(name.search(code.bare) for name in names)
                and compiled.tables(sources)
            ):
                return False
            edits = rewrite(code, code.tables(sources), table_name, reader.shape, way)
            if len(edits) >= len(due):
                reader.way = way
                return bool(edits)
    return True


def passes_table_on(reader: Reader, sources: list[Node]) -> bool:
    """Whether it compiles to every row and column of the table, as Fivetran's `stg_*_tmp` models do."""
    try:
        query = sqlglot.parse_one(reader.sql, reader.shape.adapter.name)
    except sqlglot.errors.SqlglotError:
        return False
    clauses = {key for key, value in query.args.items() if value}
    if clauses != {"expressions", "from_"} or not isinstance(query.args["from_"].this, exp.Table):
        return False
    names = [item.name if isinstance(item, exp.Column | exp.Star) else "" for item in query.expressions]
    is_whole = names in (["*"], list(reader.shape.columns)) and not any(
        any(s.args.values()) for s in query.find_all(exp.Star)
    )
    is_plain = reader.node["config"].get("materialized") in ("view", "table", "ephemeral")
    return is_whole and is_plain and len(Code(reader.sql, has_jinja=False).tables(sources)) == 1


def is_excepted(node: Node, names: Collection[str]) -> bool:
    return node["name"].lower() in map(str.lower, names)


def _own_sql(reader: Reader) -> str:
    """An ephemeral parent is a reader by itself."""
    own_name = reader.node.get("relation_name")
    sql = reader.sql.replace(own_name, "{{ this }}") if own_name else reader.sql
    bare, edits = Code(sql).bare, list[Edit]()
    for opening in re.finditer(rf"{EPHEMERAL_PREFIX}\w+\W? as \(", bare):
        depths = accumulate((sign == "(") - (sign == ")") for sign in bare[opening.end() :])
        length = next((place for place, depth in enumerate(depths) if depth < 0), 0)
        if not edits or edits[-1].end < opening.start():
            edits.append(Edit(opening.end(), opening.end() + length, "select 1"))
    return edited(sql, edits)


def _macros_of(manifest: Manifest, node: Node) -> list[Node]:
    called = node["depends_on"].get("macros") or ()
    keys = manifest.macro_calls.keys() & {*called, *reached(called, manifest.macro_calls)}
    return [manifest.macros[key] for key in sorted(keys)]


def _id_of(source: Node) -> str:
    return f"{source['source_name']}.{source['name']}"
