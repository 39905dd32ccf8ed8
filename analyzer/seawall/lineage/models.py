"""Each model's use of its parents: from its SQL, its Jinja and its config, cached by checksum."""

import hashlib
import json
import re
from contextlib import suppress
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

from seawall.core.errors import InputError
from seawall.core.files import write_files
from seawall.dbt_project.manifest import Manifest, Node, parents_of, reached
from seawall.lineage.usage import ANY_COLUMN, EPHEMERAL_PREFIX, Parent, Ref, Star, Usage, words_in

CACHE_FILE = "seawall_lineage.json"
_NOT_COMPILED = "it has no compiled SQL; run `dbt compile`"
_EDITED = "it has changed since the manifest was written; run `dbt compile`"
LISTS_COLUMNS = re.compile(r"get_columns_in_(relation|query)|get_column_schema_from_query")
_RUNS_QUERIES = re.compile(r"\brun_query\b|\bstatement\s*\(")
_IS_INCREMENTAL = re.compile(r"\bis_incremental\b")
_ROW_SETTINGS = (
    "unique_key",
    "updated_at",
    "check_cols",
    "event_time",
    "partition_by",
    "incremental_predicates",
)
_CALLED_NAME = re.compile(r"[\w.]+\(")
_LAYOUT_SETTINGS = ("cluster_by", "indexes", "sort", "dist", "merge_update_columns")

# The Jinja that `render` can stand in for.
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_TOKEN = r"""(?:"[^"]*"|'[^']*'|[^"'{}])"""
# A dict in a dict also ends in `}}`.
_NESTED = reduce(lambda inner, _: rf"(?:{_TOKEN}|\{{{inner}*\}})", range(6), _TOKEN)
JINJA_EXPRESSION = re.compile(rf"\{{\{{-?\s*({_NESTED}*?)\s*-?\}}\}}")
_INCREMENTAL = re.compile(
    r"\{%-?\s*if\s+is_incremental\(\)\s*-?%\}((?:(?!\{%).)*)\{%-?\s*endif\s*-?%\}", re.S
)
_NAME = r"""\s*["']([^"']+)["']\s*"""
_TABLE = re.compile(rf"(ref|source|seawall\.source)\s*\({_NAME}(?:,{_NAME})?\)")

# The Jinja in which another run may name other columns.
_BRANCHES = re.compile(r"\{%-?\s*(if|endif)\b.*?%\}", re.DOTALL)
_JINJA = re.compile(r"\{%-?\s*(?:set\s+\w+\s*-?%\}|call\b).*?end(?:set|call)|\{[{%].*?[}%]\}", re.DOTALL)
_INLINE_IF = re.compile(r"(?:\{\{|\{%-?\s*set\b)(?:(?![}%]\}).)*?\sif\s.*?[}%]\}", re.DOTALL)
_ASSIGNMENT = re.compile(r"\{%-?\s*(?:set|for)\s+(\w+)(?:\s*-?%\}(.*?)endset|(.*?)%\})", re.DOTALL)


class Analyser:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._path = manifest.target / CACHE_FILE
        self._saved: dict[str, Any] = {}
        self._is_changed = False
        with suppress(OSError, ValueError):
            self._saved = json.loads(self._path.read_bytes())
        if not isinstance(self._saved, dict):
            self._saved = {}

    def save(self) -> None:
        if self._is_changed:
            self._is_changed = False
            kept = {key: entry for key, entry in self._saved.items() if key in self._manifest.nodes}
            with suppress(InputError):  # A read-only folder costs only time.
                write_files({self._path: json.dumps(kept, separators=(",", ":"))})

    def usage(self, node: Node, known: dict[str, Usage]) -> Usage:
        """`known` has the models among its parents."""
        manifest, ids = self._manifest, parents_of(node)
        if node.get("language") == "python":
            return Usage.unknown(ids, "it is a Python model")
        if manifest.is_edited(node):
            return Usage.unknown(ids, _EDITED)
        tables = [manifest.nodes[key] for key in ids if key in manifest.nodes]
        rendered = render(node, tables)
        if (sql := rendered or manifest.compiled_sql(node)) is None:
            return Usage.unknown(ids, _NOT_COMPILED)
        parents = []
        for table in (*tables, node):
            above = known.get(table["unique_id"], Usage())
            parents.append(Parent(table["unique_id"], _address_of(table), (*above.outputs,), above.is_open))
        usage = self._cached(node["unique_id"], sql, parents)
        _fold_in_own_table(usage, node["unique_id"])
        if not usage.problem:
            _add_config(usage, node)
            if rendered is None:
                self._add_jinja(usage, node, sql)
        return usage

    def _cached(self, unique_id: str, sql: str, parents: list[Parent]) -> Usage:
        dialect = self._manifest.dialect
        checksum = hashlib.sha256(
            json.dumps([self._code_version, dialect, sql, parents]).encode()
        ).hexdigest()
        with suppress(KeyError, TypeError, ValueError, AttributeError):
            if self._saved[unique_id]["checksum"] == checksum:
                return Usage.from_json(self._saved[unique_id])
        from seawall.lineage.queries import analyse

        self._saved[unique_id] = vars(analyse(sql, dialect, parents)) | {"checksum": checksum}
        self._is_changed = True
        return Usage.from_json(self._saved[unique_id])

    @cached_property
    def _code_version(self) -> str:
        names = ("queries", "usage", "sql_columns")
        files = (Path(__file__).parent / f"{name}.py" for name in names)
        return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()

    @cached_property
    def _callers(self) -> dict[re.Pattern[str], set[str]]:
        patterns = (LISTS_COLUMNS, _RUNS_QUERIES, _IS_INCREMENTAL)
        texts = {key: self._manifest.macros[key].get("macro_sql", "") for key in self._manifest.macro_calls}
        return {
            p: self._manifest.with_callers([k for k, text in texts.items() if p.search(text)])
            for p in patterns
        }

    def _add_jinja(self, usage: Usage, node: Node, sql: str) -> None:
        """Compiled SQL shows one run. Another run may take other branches, or find other columns."""
        raw, called = node["raw_code"], node["depends_on"].get("macros") or ()

        def uses(pattern: re.Pattern[str]) -> bool:
            return bool(pattern.search(raw) or self._callers[pattern].intersection(called))

        calls = self._manifest.macro_calls
        own = calls.keys() & {*called, *reached(called, calls)}
        words = branch_words(raw, [self._manifest.macros[key] for key in sorted(own)])
        if uses(_RUNS_QUERIES) or self._callers[_IS_INCREMENTAL].intersection(called):
            macros = self._callers[_RUNS_QUERIES] | self._callers[_IS_INCREMENTAL]
            bodies = [self._manifest.macros[key]["macro_sql"] for key in macros.intersection(called)]
            words |= _jinja_words(raw) | words_in(bodies)
        if "macro.seawall.source" in called:
            # The shield may stand in for a column that is gone.
            words |= words_in(sql) - {ref.column for ref in usage.named}
        for parent in parents_of(node):
            hidden = [Ref(parent, word, False) for word in sorted(words)]
            if uses(LISTS_COLUMNS):
                listed = sorted({ref.column for ref in usage.named if ref.parent == parent and ref.is_sure})
                usage.stars.append(Star(parent, tuple(listed), False))
                usage.is_open = True
            usage.rows += hidden
            usage.named += hidden


def _fold_in_own_table(usage: Usage, unique_id: str) -> None:
    """A column of `this` holds what earlier runs made of the parents' columns."""

    def folded(refs: list[Ref]) -> list[Ref]:
        own = [ref.column for ref in refs if ref.parent == unique_id and ref.is_sure]
        earlier = [ref for column in own if column != ANY_COLUMN for ref in usage.inputs_of(column)]
        return [ref for ref in refs + earlier if ref.parent != unique_id]

    usage.rows, usage.named = folded(usage.rows), folded(usage.named)
    usage.outputs = {name: folded(refs) for name, refs in usage.outputs.items()}
    usage.stars = [star for star in usage.stars if star.parent != unique_id]


def _add_config(usage: Usage, node: Node) -> None:
    config = node.get("config") or {}
    keys = [ref for word in words_in([config.get(k) for k in _ROW_SETTINGS]) for ref in usage.inputs_of(word)]
    hooks = [hook["sql"] for key in ("pre-hook", "post-hook") for hook in config.get(key) or ()]
    for word in words_in([_CALLED_NAME.sub("(", hook) for hook in hooks]):
        keys += [ref._replace(is_sure=False) for ref in usage.inputs_of(word) if word[0].isidentifier()]
    if config.get("check_cols") == "all":
        keys += [ref for refs in usage.outputs.values() for ref in refs]
        keys += [Ref(star.parent, ANY_COLUMN, not star.excluded) for star in usage.stars]
    required = words_in([config.get(key) for key in _LAYOUT_SETTINGS])
    if (config.get("contract") or {}).get("enforced"):
        required |= {name.lower() for name in node.get("columns") or ()}
    usage.rows += keys
    usage.named += keys + [ref for word in required for ref in usage.inputs_of(word)]
    if node["resource_type"] == "snapshot":
        usage.is_open = True
    elif config.get("materialized") == "incremental":
        # Its table keeps the columns of earlier runs, and each run must supply them.
        usage.named += [Ref(star.parent, ANY_COLUMN, False) for star in usage.stars if not star.excluded]


def _address_of(node: Node) -> tuple[str, ...]:
    name = node.get("identifier") or node.get("alias") or node["name"]
    if (node.get("config") or {}).get("materialized") == "ephemeral":
        return (f"{EPHEMERAL_PREFIX}{name}".lower(),)
    return tuple(part.lower() for part in (node.get("database"), node.get("schema"), name) if part)


def render(node: Node, parents: list[Node]) -> str | None:
    """The SQL of a model whose Jinja only names tables, else None. An incremental run's filter is kept."""
    quote = "`" if any("`" in (each.get("relation_name") or "")[:1] for each in (node, *parents)) else '"'

    def expand(found: re.Match[str]) -> str:
        if re.match(r"config\s*\(", found[1]):
            return ""
        tables = [node] if found[1] == "this" else []
        if call := _TABLE.fullmatch(found[1]):
            first, second = call[2], call[3]
            for parent in parents:
                is_source = parent["resource_type"] == "source"
                owner = parent["source_name"] if is_source else parent["package_name"]
                is_named = parent["name"] == (second or first) and (not second or owner == first)
                if is_named and is_source == (call[1] != "ref"):
                    tables.append(parent)
        if len(tables) != 1:
            return found[0]
        return ".".join(quote + part.replace(quote, quote * 2) + quote for part in _address_of(tables[0]))

    sql = JINJA_EXPRESSION.sub(expand, _INCREMENTAL.sub(r"\1", _COMMENT.sub("", node.get("raw_code") or "")))
    return None if "{{" in sql or "{%" in sql else sql.lstrip("\ufeff")


def _jinja_words(raw: str) -> set[str]:
    return words_in(_JINJA.findall(raw))


def branch_words(raw: str, macros: list[Node]) -> set[str]:
    """What a branch could name: in its own text, or through the Jinja variables and macros that it uses."""
    text = " ".join([_conditional_text(raw), *_INLINE_IF.findall(raw)])
    meanings = [(name, block + value) for name, block, value in _ASSIGNMENT.findall(raw)]
    meanings += [(macro["name"].split("__")[-1], macro["macro_sql"]) for macro in macros]
    found, used = words_in(text), _jinja_words(text)
    while reached := [meaning for name, meaning in meanings if name.lower() in used]:
        meanings = [(name, meaning) for name, meaning in meanings if name.lower() not in used]
        used |= words_in(reached)
    return found | used


def _conditional_text(raw: str) -> str:
    texts, depth, start = [], 0, 0
    for tag in _BRANCHES.finditer(raw):
        if depth:
            texts.append(raw[start : tag.start()])
        depth, start = depth + (1 if tag[1] == "if" else -1), tag.end()
    return " ".join(texts)
