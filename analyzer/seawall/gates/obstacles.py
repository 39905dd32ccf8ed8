"""Why a gate can never be evaluated, as far as the files show. A test holds this to what dbt finds."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

from seawall.contracts.definitions import Definition, Field, Gate
from seawall.contracts.values import plain_number
from seawall.core.errors import did_you_mean
from seawall.core.tables import Column, with_nested_fields
from seawall.core.types import NUMBER_FAMILIES, TIME_FAMILIES, families_of, parse_type
from seawall.gates.limits import gate_limits
from seawall.warehouse.base import adapter_names, find_adapter
from seawall.warehouse.syntax import Lack

NO_FIELD = "the contract has no field"
_NESTING = {"array", "map", "json", "jsonb", "variant"}
_DAILY_KINDS = ("row_count_within_baseline", "distribution_z_shift")
_MOMENT = re.compile(
    r"[12]\d{3}-(0[1-9]|1[0-2])-[0-3]\d([ T][0-2]\d:[0-5]\d(:[0-5]\d[.\d]*)?)? ?(Z|[-+]\d\d:?(\d\d)?)?"
)
_SELECT = re.compile(r"(?is)(\s|--[^\n]*\n|/\*.*?\*/|\()*(select|with|from)\b")
_PARSED_TYPES = re.compile(r"time|date|int(?!erval)|num|dec|float|double|real|bool|uuid|json|object|variant")
_ODCS_KINDS = {
    **dict.fromkeys(("nullvalues", "nullcheck", "missingvalues"), "not_null"),
    **dict.fromkeys(("invalidvalues", "validvalues"), "invalid_values"),
    **dict.fromkeys(("duplicatevalues", "duplicatecount"), "unique"),
    "rowcount": "row_count",
}

_TOKEN = re.compile(
    r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\(\?(?:<?[=!]|[a-zA-Z-]*[:)]|P?.)|(?:[*+?]|\{\d*,?\d*\})[?+]?|.",
    re.DOTALL,
)


class Obstacle(NamedTuple):
    key: str
    """The gate's key that is at fault."""
    cause: str
    fix: str


@dataclass(frozen=True)
class GatedTable:
    contract: Definition | None
    load_time_column: str | None
    dialects: tuple[str, ...]

    @cached_property
    def fields(self) -> dict[str, Field]:
        """By path in lower case, with the members that only a type shows."""
        written = dict(self.contract.field_paths()) if self.contract else {}
        in_types = with_nested_fields((Column(path, f.type) for path, f in written.items()), "any")
        shown = {column.name.lower(): Field(name=column.name, type=column.data_type) for column in in_types}
        return shown | {path.lower(): field for path, field in written.items()}

    def families(self, name: str) -> set[str]:
        """Those that the column may have while it keeps the contract. Empty if that is not known."""
        field = self.fields.get(name.lower())
        if field is None or not field.type:
            return set()
        readings = [parse_type(field.type, dialect) for dialect in self.dialects or adapter_names()]
        parts = [part for parsed in readings for part in parsed.alternatives or [parsed] if part.is_known]
        return {family for part in parts for family in families_of(part)}

    def is_never(self, name: str, wanted: Collection[str]) -> bool:
        families = self.families(name)
        return bool(families) and families.isdisjoint(wanted)

    def described(self, name: str) -> str:
        return f"{name} is {self.fields[name.lower()].type}"


def gate_obstacles(gate: Gate, table: GatedTable, implied: Gate | None = None) -> Iterator[Obstacle]:
    """`implied` is the gate of a field whose settings this one takes over."""
    if gate.odcs and gate.check in ("odcs", "sql"):
        gate = _as_own_gate(gate)
        if obstacle := _in_odcs_rule(gate):
            yield obstacle
            return
    field = table.fields.get(gate.columns[0].lower()) if gate.columns else None
    if implied and field:
        gate = _with_settings_of(field, gate)
    if gate.check == "parses" and field and not gate.type:
        gate = replace(gate, type=field.type)
    yield from _in_settings(gate)
    if gate.pattern and gate.check in ("pattern", "invalid_values"):
        yield from pattern_obstacles(gate.pattern, table.dialects)
    # The contract does not describe the destination, which a curated gate measures.
    if gate.layer == "raw":
        for name in gate.columns:
            yield from _in_column(gate, name, table)
        yield from _in_load_time(gate, table)


def pattern_obstacles(pattern: str, dialects: tuple[str, ...]) -> Iterator[Obstacle]:
    """Where the warehouse is not known, only what all of them lack counts."""
    lacks = [lack for dialect in dialects or adapter_names() if (lack := pattern_lack(pattern, dialect))]
    if lacks and (dialects or len(lacks) == len(adapter_names())):
        yield Obstacle("pattern", f"its pattern {lacks[0].what}", lacks[0].fix)


def _in_odcs_rule(gate: Gate) -> Obstacle | None:
    said, kind = gate.odcs, gate.check
    if not kind:
        metric, engine = said.get("metric") or said.get("rule"), said.get("engine")
        what = (
            f"the metric '{metric}'" if metric else f"the engine '{engine}'" if engine else "a rule in words"
        )
        return Obstacle("mode", f"Seawall cannot run {what}", "Write it as a rule of `type: sql`.")
    operators = {name: value for name, value in said.items() if str(name).startswith(("mustBe", "mustNot"))}
    for name, value in operators.items():
        if any(plain_number(end) is None for end in (value if isinstance(value, list | tuple) else [value])):
            return Obstacle("mode", f"its {name} is not a number", "Give a number.")
    if kind == "row_count" and not operators:
        return Obstacle("mode", "it has no operator", "Add one, such as `mustBeGreaterThan: 0`.")
    if kind not in ("row_count", "sql") and not gate.columns:
        return Obstacle("mode", "it names no column", "Move the rule under a property.")
    return None


def _as_own_gate(gate: Gate) -> Gate:
    """Its kind is empty if Seawall has none for the rule."""
    said = gate.odcs
    arguments: Any = said.get("arguments") if isinstance(said.get("arguments"), dict) else said
    metric = str(said.get("metric") or said.get("rule") or "").lower()
    kind = _ODCS_KINDS.get(metric, "") if said.get("type", "library") == "library" else ""
    named = arguments.get("properties")
    return replace(
        gate,
        check="sql" if gate.check == "sql" else kind,
        columns=tuple(map(str, named)) if isinstance(named, list | tuple) else gate.columns,
        values=arguments.get("validValues", gate.values),
        pattern=str(arguments.get("pattern") or gate.pattern or "") or None,
    )


def _with_settings_of(field: Field, gate: Gate) -> Gate:
    low, high = (field.min_length, field.max_length) if gate.check == "length" else (field.min, field.max)
    return replace(
        gate,
        min=next((end for end in (gate.min, low, field.exclusive_min) if end is not None), None),
        max=next((end for end in (gate.max, high, field.exclusive_max) if end is not None), None),
        pattern=gate.pattern or field.pattern,
        values=field.accepted_values if gate.values is None else gate.values,
    )


def _in_settings(gate: Gate) -> Iterator[Obstacle]:
    if gate.columns[1:] and gate_limits(gate).unit in ("minutes", "z", "values"):
        yield Obstacle("columns", "it can check only one column", "Write a gate for each.")
    if gate.check in ("range", "length") and not _bounds(gate):
        yield Obstacle("check", "it has no min or max", "Add one.")
    for key, bound in _bounds(gate).items() if gate.check in ("range", "length") else ():
        if plain_number(bound) is None and not (gate.check == "range" and _MOMENT.fullmatch(str(bound))):
            fix = "Give a number" + (", or an ISO 8601 date or time." if gate.check == "range" else ".")
            yield Obstacle(key, f"nothing can be compared with its {key} '{bound}'", fix)
    if gate.check == "pattern" and gate.pattern is None:
        yield Obstacle("check", "it has no pattern", "Add `pattern:`.")
    if gate.check == "invalid_values" and (gate.values, gate.pattern) == (None, None):
        yield Obstacle("mode", "it has nothing to check", "Add `validValues` or `pattern` to its arguments.")
    if gate.check == "parses" and not _PARSED_TYPES.search((gate.type or "").lower()):
        yield Obstacle("type", "it has no type to parse the values as", "Add one, such as `type: date`.")
    query = (gate.query or "").strip().strip(";")
    if gate.check == "sql" and query and (";" in query or not _SELECT.match(query)):
        yield Obstacle("query", "its query is not one SELECT", "Write one, with no semicolon in it.")


def _bounds(gate: Gate) -> dict[str, Any]:
    return {key: bound for key, bound in {"min": gate.min, "max": gate.max}.items() if bound is not None}


def _in_column(gate: Gate, name: str, table: GatedTable) -> Iterator[Obstacle]:
    parents = [name[: dot.start()] for dot in re.finditer("[.]", name)]
    is_nested = any(table.families(at) & _NESTING and table.is_never(at, {"struct"}) for at in parents)
    if is_nested or "[]" in name:
        inside = f"{name} is inside a list, a map or JSON"
        yield Obstacle("columns", inside, "Check it in an `sql` gate, which can unnest it.")
    elif name.lower() not in table.fields:
        # A struct may have members that its contract does not list.
        in_struct = any(at.lower() in table.fields and not table.is_never(at, {"struct"}) for at in parents)
        if table.fields and not in_struct:
            fix = did_you_mean(name, table.fields).strip() or "Add the field, or correct the name."
            yield Obstacle("columns", f"{NO_FIELD} {name}", fix)
    elif gate.check == "freshness" and table.is_never(name, TIME_FAMILIES):
        yield Obstacle("columns", table.described(name), "Name a date or a timestamp.")
    elif gate.check == "distribution_z_shift" and table.is_never(name, NUMBER_FAMILIES):
        yield Obstacle("columns", f"{table.described(name)}, which has no mean", "Name a number.")
    elif gate.check == "json_keys":
        for adapter in filter(None, map(find_adapter, table.dialects)):
            if (families := adapter.json_keys_families) and table.is_never(name, families):
                fix = f"On {adapter.title}, name a {' or '.join(families)} column."
                yield Obstacle("columns", table.described(name), fix)
    elif gate.check == "range":
        for key, bound in _bounds(gate).items():
            if table.is_never(name, TIME_FAMILIES if plain_number(bound) is None else NUMBER_FAMILIES):
                fix = "A range is of numbers, or of dates and times. For text, use `length` or `pattern`."
                yield Obstacle(key, f"{table.described(name)}, which cannot be compared with '{bound}'", fix)


def _in_load_time(gate: Gate, table: GatedTable) -> Iterator[Obstacle]:
    name = table.load_time_column
    is_timed = gate.check in _DAILY_KINDS or (gate.check == "freshness" and not gate.columns)
    if name and is_timed and table.is_never(name, TIME_FAMILIES):
        cause = f"the load time {table.described(name)}"
        yield Obstacle("check", cause, "Set `load_time_column:` to a date or a timestamp.")


@cache
def pattern_lack(pattern: str, dialect: str) -> Lack | None:
    """Why the warehouse would refuse the pattern, or read it in another way than it is meant."""
    if (adapter := find_adapter(dialect)) is None:
        return None
    for token in _tokens(pattern):
        for shape, lack in adapter.pattern_lacks:
            if re.fullmatch(shape, token, re.DOTALL):
                return lack._replace(what=f"has {token}, and {adapter.title} {lack.what}")
    if adapter.patterns_are_re2 and (reason := _refused_by_re2(pattern)):
        return Lack(f"is not one that {adapter.title} reads ({reason})", "Keep to POSIX syntax.")
    return None


def _tokens(pattern: str) -> Iterator[str]:
    for token in _TOKEN.findall(pattern):
        # Inside brackets, only a Unicode class is special.
        yield from re.findall(r"\\\\|\\[pP]", token) if token.startswith("[") else [token]


def _refused_by_re2(pattern: str) -> str | None:
    import duckdb

    try:
        with duckdb.connect() as connection:
            connection.execute("select regexp_matches('', ?)", [pattern])
    except duckdb.Error as error:
        return str(error).splitlines()[0].removeprefix("Invalid Input Error: ")
    return None
