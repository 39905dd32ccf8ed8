"""How a reader can be given a changed table's old columns."""

import re
from contextlib import suppress
from itertools import accumulate

import sqlglot
from sqlglot import exp

from seawall.dbt_project.calls import read_calls
from seawall.dbt_project.manifest import Manifest, Node, reached
from seawall.lineage.usage import EPHEMERAL_PREFIX
from seawall.respond.fix.code import (
    Code,
    Edit,
    edited,
    is_config,
    source_call,
    table_alias,
    word,
    written_name,
)
from seawall.respond.fix.readers import Reader
from seawall.respond.fix.rewriting import Way, rewrite
from seawall.respond.fix.scopes import Unsure
from seawall.respond.fix.trial import Trial

_COMPUTED_CALL = re.compile(r"""\bsource\s*\((?!\s*(?:(?:\w+\s*=\s*)?(?:'[^']*'|"[^"]*"|\d+)\s*,?\s*)+\))""")


def is_pinned(reader: Reader, sources: list[Node]) -> bool:
    """Whether it reads only a version of the contract, which goes on giving it the old columns."""
    code = reader.code
    return bool(_pins(code, sources)) and not (code.tables(sources) or code.other_calls(sources))


def _pins(code: Code, sources: list[Node]) -> int:
    ids = [f"{source['source_name']}.{source['name']}" for source in sources]
    return sum(call.source_id in ids for call in read_calls(code.text).sources)


def needs_view(reader: Reader, trial: Trial, sources: list[Node]) -> bool:
    """Whether it is no SQL, or hands the table to a macro, whose SQL may follow the table's columns."""
    is_plain = reader.path.suffix == ".sql" and all(map(is_config, reader.code.other_calls(sources)))
    return trial.is_own(reader.node) and not is_plain


def choose_route(reader: Reader, trial: Trial, sources: list[Node]) -> None:
    code = reader.code
    if not trial.is_own(reader.node):
        reader.route = "stand_in"
        return
    for tag in filter(is_config, code.other_calls(sources)):
        if any(word(change.old).search(tag[0]) for change in reader.shape.changes):
            raise reader.unfixable("reads the table in a hook")
    if needs_view(reader, trial, sources):
        _require_movable(reader, sources)
        reader.route = "view"
        return

    own = filter(trial.is_own, macros_of(trial.manifest, reader.node))
    macros = {(trial.path_of(macro), macro["name"]): Code(macro["macro_sql"]) for macro in own}
    reader.macros = tuple(place for place, macro in macros.items() if macro.tables(sources))
    written = len(code.tables(sources))
    is_all_seen = len(_own_sql(reader, sources).tables(sources)) <= written + _pins(code, sources)
    # A loop or a macro may repeat a call, which is then edited once for all.
    repeats = bool(reader.macros) or (written > 0 and bool(re.search(r"\{%-?\s*for\b", code.text)))
    has_computed_call = any(_COMPUTED_CALL.search(each.jinja) for each in (code, *macros.values()))
    if not written and not reader.macros and passes_table_on(reader, sources):
        reader.route = "around"
    elif any(macro.other_calls(sources) for macro in macros.values()):
        raise reader.unfixable("calls a macro that inspects the table")
    elif not is_all_seen and (has_computed_call or not repeats):
        raise reader.unfixable("gets the table's name from a macro, a loop or a var")
    elif not (written or reader.macros):
        raise reader.unfixable("reads the table by a route that its SQL does not show")
    else:
        reader.route = "macro" if reader.macros else "text"


def _require_movable(reader: Reader, sources: list[Node]) -> None:
    """Whether it would give the same from a view as from the table."""
    code, call = reader.code, source_call(sources)
    is_written_out = code.tables(sources) != code.spans_of(call)
    if re.search(call.pattern + r"\s*\.", code.jinja) or is_written_out or not call.search(code.text):
        raise reader.unfixable("reads the table in a way that cannot be pointed elsewhere")
    strings = re.findall(r"'[^']*'", re.sub(r"--.*", "", reader.sql)) if reader.path.suffix == ".sql" else []
    is_file = sources[0]["relation_name"].startswith("'")
    if not is_file and any(map(written_name(sources[0]).search, strings)):
        raise reader.unfixable("puts the table's name in its rows, which a view in between would change")


def choose_way(reader: Reader, manifest: Manifest, sources: list[Node]) -> None:
    """It takes the route away from a reader that needs no edit. What Jinja prints is never edited."""
    code, compiled = reader.code, _own_sql(reader, sources)
    unseen = " ".join([code.jinja, *(macro["macro_sql"] for macro in macros_of(manifest, reader.node))])
    unseen += f" {manifest.project.settings.get('vars')}" if re.search(r"\bvar\s*\(", unseen) else ""
    names = [word(change.old) for change in reader.shape.changes]
    is_in_jinja = any(name.search(source_call(sources).sub("", unseen)) for name in names)
    is_unnamed = (
        compiled.tables(sources) and not is_in_jinja and not any(name.search(code.bare) for name in names)
    )
    ways: tuple[Way, ...] = ("entry",) if is_in_jinja else ("uses", "entry")
    reader.way = "subquery"
    for way in ways:
        with suppress(Unsure):
            due = rewrite(compiled, compiled.tables(sources), table_alias(sources[0]), reader.shape, way)
            # With no branch, the compiled SQL is all that it can be.
            is_spared = not due and is_unnamed and not re.search(r"\{%-?\s*if\b", code.text)
            edits = (
                []
                if is_spared
                else rewrite(code, code.tables(sources), table_alias(sources[0]), reader.shape, way)
            )
            if len(edits) >= len(due):
                reader.way, reader.route = way, reader.route if edits else None
                return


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
    has_modifiers = any(any(star.args.values()) for star in query.find_all(exp.Star))
    is_whole = names in (["*"], list(reader.shape.columns)) and not has_modifiers
    is_plain = reader.node["config"].get("materialized") in ("view", "table", "ephemeral")
    return is_whole and is_plain and len(Code(reader.sql).tables(sources)) == 1


def _own_sql(reader: Reader, sources: list[Node]) -> Code:
    """As compiled, without its ephemeral parents, which are readers by themselves."""
    own_name = reader.node.get("relation_name")
    sql = reader.sql.replace(own_name, "{{ this }}") if own_name else reader.sql
    # A source may be a file, whose name is a string.
    call = f"{{{{ source({sources[0]['source_name']!r}, {sources[0]['name']!r}) }}}}"
    sql = sql.replace(sources[0]["relation_name"], call)
    bare, edits = Code(sql).bare, list[Edit]()
    for opening in re.finditer(rf"{EPHEMERAL_PREFIX}\w+\W? as \(", bare):
        depths = accumulate((sign == "(") - (sign == ")") for sign in bare[opening.end() :])
        length = next((place for place, depth in enumerate(depths) if depth < 0), 0)
        if not edits or edits[-1].end < opening.start():
            edits.append(Edit(opening.end(), opening.end() + length, "select 1"))
    return Code(edited(sql, edits))


def macros_of(manifest: Manifest, node: Node) -> list[Node]:
    called = node["depends_on"].get("macros") or ()
    keys = manifest.macro_calls.keys() & {*called, *reached(called, manifest.macro_calls)}
    return [manifest.macros[key] for key in sorted(keys)]
