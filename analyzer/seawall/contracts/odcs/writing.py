"""Definitions as ODCS contracts.

A contract first says all that ODCS has words for. It is then read back, and each key that came out
differently is added as a custom property, so a new key needs no code here.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from seawall.contracts.definitions import Definition, Field, Gate, Written
from seawall.contracts.formats.compact import to_compact, with_mode
from seawall.contracts.odcs import vocabulary
from seawall.contracts.odcs.custom_properties import custom_entries
from seawall.contracts.odcs.reading import read_odcs
from seawall.contracts.odcs.validation import API_VERSIONS, conform
from seawall.core.errors import InputError
from seawall.core.phrases import grouped
from seawall.yaml.reading import as_yaml, plain

_FIRST_KEYS = ("apiVersion", "kind", "id", "name", "physicalName", "version", "status")
_FIRST_KEYS_OF_PROPERTIES = ("logicalType", "physicalType", "description", "required", "unique")
_LAST_KEYS = ("items", "properties", "schema", "quality", "slaProperties", "customProperties")
Element = dict[str, Any]


def to_odcs(definitions: Iterable[Definition]) -> list[Element]:
    """Objects that came from one contract, and still agree on what they share, are one contract again."""
    contracts: dict[str, Element] = {}
    for index, definition in enumerate(definitions):
        contract = _Writer(definition).contract()
        shared = {name: value for name, value in contract.items() if name not in ("schema", "slaProperties")}
        head = repr(shared)
        if "schema" not in contract or not _can_join(contracts.get(head), contract):
            contracts[str(index) if head in contracts else head] = contract
            continue
        joined = contracts[head]
        joined["schema"] += contract["schema"]
        levels = joined.get("slaProperties", [])
        new_levels = [entry for entry in contract.get("slaProperties", ()) if entry not in levels]
        joined |= _said(slaProperties=levels + new_levels)
    return [_in_order(contract) for contract in contracts.values()]


def _can_join(first: Element | None, second: Element) -> bool:
    """Not if one has a service level that would then hold for the other's objects too."""
    if first is None or "schema" not in first:
        return False
    for one, other in ((first, second), (second, first)):
        names = {item.get(key, "").lower() for item in one["schema"] for key in ("name", "physicalName")}
        for entry in one.get("slaProperties", ()):
            is_about_one = (names - {""}) & vocabulary.tables_of(entry, one)
            if not is_about_one and entry not in other.get("slaProperties", ()):
                return False
    return True


class _Writer:
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.rest = _mapping(definition.odcs.get("contract"))
        self.version = str(self.rest.get("apiVersion", vocabulary.DEFAULT_API_VERSION))
        if self.version not in API_VERSIONS:
            fix = f"Use one of {', '.join(API_VERSIONS)}."
            raise InputError(f"{definition.place_of('odcs')}: apiVersion is '{self.version}'. {fix}")
        self.minor = API_VERSIONS[self.version]
        self.properties = _PropertyWriter(definition, self.minor)

    def contract(self) -> Element:
        definition = self.definition
        # Checking drops what ODCS does not allow there, such as a minimum for text.
        contract: Element = plain(conform(as_yaml(self._head()), []))
        read = next(iter(read_odcs(as_yaml(contract), [])), definition)
        element = contract["schema"][0] if contract.get("schema") else contract
        keys = _differences(definition, read)
        if "owner" in definition.registry and "team" not in self.rest and not definition.implied_keys:
            keys["owner"] = definition.registry["owner"]
        written = set(map(id, self.properties.written_rules))
        if gates := [to_compact(gate) for gate in definition.quality_gates if id(gate) not in written]:
            keys["quality_gates"] = [with_mode(gate) for gate in gates]
        if "guarantees" in keys:
            wanted = (keys["guarantees"] or {}).items()
            keys["guarantees"] = {name: v for name, v in wanted if read.guarantees.get(name, ()) != v}
        _add_custom(element, {name: keys[name] for name in (*to_compact(definition), *keys) if name in keys})
        _complete_fields(element, definition.fields, read.fields)
        for rule, gate, as_read in zip(
            _rules(element), self.properties.written_rules, read.quality_gates, strict=False
        ):
            _add_custom(rule, _differences(gate, as_read))
        return contract if element is contract else contract | {"schema": [_in_order(element)]}

    def _head(self) -> Element:
        definition, rest = self.definition, self.rest
        head: Element = {"apiVersion": self.version, "kind": "DataContract"}
        head |= {"id": vocabulary.contract_id(definition.source), **rest}
        head["version"] = definition.version or "0.0.0"
        status_as_read = vocabulary.status_of(str(rest.get("status"))) or "published"
        if "status" not in rest or status_as_read != definition.status:
            head["status"] = vocabulary.ODCS_STATUSES.get(definition.status, definition.status)
        description = _said(usage=definition.usage, limitations=definition.limitations)
        description = _mapping(rest.get("description")) | description
        head |= _said(domain=definition.domain, description=description)
        if "owner" in definition.registry and self.minor:
            head.setdefault("team", {"name": definition.registry["owner"]})
        head.pop("slaProperties", None)
        head |= _said(slaProperties=self._service_levels())
        if definition.odcs.get("object", {}) is not None or definition.fields:
            head["schema"] = [self._object()]
        return head

    def _service_levels(self) -> list[Element]:
        """The entries that were read, as their guarantees are now, and then the new guarantees."""
        promises = {**self.definition.guarantees, **_said(retention=self.definition.retention)}
        promises = {name: value for name, value in promises.items() if not isinstance(value, dict | list)}
        entries, unsaid = [], dict(promises)
        for entry in _mappings(self.rest.get("slaProperties")):
            name, value = vocabulary.guarantee_of(entry)
            if name in unsaid and str(unsaid.pop(name)) != str(value):
                entry.pop("unit", None)
                entry |= vocabulary.sla_entry(name, promises[name])
            entries += [entry] if name in promises else []
        return entries + [vocabulary.sla_entry(*promise) for promise in unsaid.items()]

    def _object(self) -> Element:
        definition = self.definition
        purpose = str(_mapping(self.rest.get("description")).get("purpose")).strip()
        element: Element = {"name": vocabulary.table_name(definition.source)}
        element |= _mapping(definition.odcs.get("object"))
        return element | _said(
            description=None if definition.description == purpose else definition.description,
            tags=[tag for tag in definition.tags if tag not in self.rest.get("tags", ())],
            quality=self.properties.quality(),
            properties=[self.properties.element(field, "") for field in definition.fields],
        )


def _members(element: Element) -> list[Element]:
    members: list[Element] = element.get("properties") or element.get("items", {}).get("properties", [])
    return members


def _rules(element: Element, *, is_property: bool = False) -> Iterator[Element]:
    """Those that are read as gates, in the order that they are read."""
    is_listed = "enum" in element
    for rule in element.get("quality", ()):
        if is_property and not is_listed and vocabulary.listed_values(rule) is not None:
            is_listed = True
        elif not (is_property and vocabulary.forbids_nulls(rule)):
            yield rule
    yield from element.get("items", {}).get("quality", ())
    for member in _members(element):
        yield from _rules(member, is_property=True)


def _complete_fields(parent: Element, wanted: tuple[Field, ...], read: tuple[Field, ...]) -> None:
    for element, field, as_read in zip(_members(parent), wanted, read, strict=False):
        _add_custom(element, _differences(field, as_read))
        _complete_fields(element, field.fields, as_read.fields)
        if element.get("logicalTypeOptions") == {}:
            del element["logicalTypeOptions"]
        ordered = _in_order(element, _FIRST_KEYS_OF_PROPERTIES)
        element.clear()
        element |= ordered


def _differences(wanted: Written, read: Written) -> Element:
    ours, theirs = to_compact(wanted), to_compact(read)
    names = (name for name in ours | theirs if name not in ("fields", "quality_gates", "odcs"))
    return {name: ours.get(name) for name in names if ours.get(name) != theirs.get(name)}


def _add_custom(element: Element, keys: Element) -> None:
    if keys:
        element["customProperties"] = [*element.get("customProperties", ()), *custom_entries(keys)]


def _in_order(element: Element, next_keys: tuple[str, ...] = ()) -> Element:
    middle = (name for name in element if name not in _LAST_KEYS)
    names = (*_FIRST_KEYS, *next_keys, *middle, *_LAST_KEYS)
    return {name: element[name] for name in names if name in element}


class _PropertyWriter:
    def __init__(self, definition: Definition, minor: int) -> None:
        self.primary_key, self.minor = definition.primary_key, minor
        rules = (gate for gate in definition.quality_gates if gate.odcs and gate.check in ("odcs", "sql"))
        self.rules = grouped(rules, lambda gate: gate.columns)
        self.written_rules: list[Gate] = []

    def quality(self, *columns: str) -> list[Element]:
        gates = self.rules.pop(columns, [])
        self.written_rules += gates
        return [_as_rule(gate) for gate in gates]

    def element(self, field: Field, prefix: str) -> Element:
        path, key = prefix + field.name, self.primary_key
        element = _mapping(field.odcs)
        element["physicalName" if "name" in element else "name"] = field.name
        self._add_type(element, field)
        is_key = not prefix and path in key
        element |= _said(
            description=field.description,
            required=not field.nullable or None,
            unique=field.unique or None,
            primaryKey=is_key or None,
            primaryKeyPosition=key.index(path) + 1 if is_key else None,
            classification=field.sensitivity,
            logicalTypeOptions=self._options(element, field),
            examples=plain(field.examples),
        )
        rules = self._value_rules(element, field)
        element |= _said(quality=rules + self.quality(path))
        is_list = element.get("logicalType") == "array" or "items" in element
        items = _mapping(element.get("items", {"logicalType": "object"} if field.fields else None))
        items |= _said(quality=self.quality(f"{path}[]") if is_list else None)
        members = _said(properties=[self.element(member, f"{path}.") for member in field.fields])
        return element | (_said(items=items | members) if is_list else members)

    def _add_type(self, element: Element, field: Field) -> None:
        usual = vocabulary.logical_type_of(field.type, self.minor, bool(field.fields))
        if vocabulary.foreign_type(field):
            return
        logical, physical = element.pop("logicalType", usual), element.pop("physicalType", None)
        if not physical or vocabulary.type_of(logical, str(physical), self.minor) != field.type:
            # A logical type that only stood in for the old physical one goes with it.
            logical = usual if vocabulary.stand_in(logical, str(physical or "")) else logical
            physical = field.type if vocabulary.needs_physical_type(field.type, logical, self.minor) else None
        element |= _said(logicalType=logical, physicalType=physical)

    def _options(self, element: Element, field: Field) -> Element:
        options = _mapping(element.get("logicalTypeOptions"))
        if "logicalType" not in element:
            return options
        values = _said(**{name: getattr(field, key) for key, name in vocabulary.OPTIONS.items()})
        for flag, name in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if self.minor == 0 and flag in values:
                bound = values.pop(flag)
                values |= {} if name in values else {name: bound, flag: True}
        if element["logicalType"] not in ("integer", "number", "string"):
            values = {name: value for name, value in values.items() if isinstance(value, str | bool)}
        if element["logicalType"] not in ("integer", "number", "string", "date", "timestamp", "time"):
            return options
        return values | options

    def _value_rules(self, element: Element, field: Field) -> list[Element]:
        """The rules that were read into the field's keys, as those keys are now."""
        values = None if field.accepted_values is None else list(field.accepted_values)
        entries = _mappings(element.pop("enum", None))
        rules, is_listed = [], values is None
        for rule in _mappings(element.pop("quality", None)):
            if vocabulary.listed_values(rule) is None:
                rules += [] if field.nullable else [rule]
            elif not is_listed:
                (rule["arguments"] if rule.get("arguments") else rule)["validValues"] = values
                rules.append(rule)
                is_listed = True
        if values and not is_listed and (entries or self.minor >= 2):
            labelled = {repr(entry.get("value")): entry for entry in entries}
            element["enum"] = [labelled.get(repr(value), {"value": value}) for value in values]
        elif values and not is_listed and self.minor == 1:
            rules.append(vocabulary.value_set_rule(values))
        return rules


def _as_rule(gate: Gate) -> Element:
    """The rule that it was read from, with the query and the description that it has now."""
    rule, texts = _mapping(gate.odcs), _said(query=gate.query, description=gate.description)
    return rule | {name: text for name, text in texts.items() if text != str(rule.get(name)).strip()}


def _said(**values: Any) -> Element:
    return {name: value for name, value in values.items() if value not in (None, [], {})}


def _mapping(value: Any) -> Element:
    """A copy. Anything may stand under an `odcs` key that was edited by hand."""
    return dict(plain(value)) if isinstance(value, dict) else {}


def _mappings(value: Any) -> list[Element]:
    return [_mapping(item) for item in value] if isinstance(value, list) else []
