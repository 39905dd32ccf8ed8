"""Fields and gates as ODCS properties and quality rules, as far as ODCS has words for them."""

from typing import Any

from seawall.contracts.odcs import vocabulary
from seawall.contracts.odcs.foreign_types import foreign_type
from seawall.contracts.spellings.values import plain
from seawall.core.definitions import Definition, Field, Gate

Element = dict[str, Any]


class PropertyWriter:
    def __init__(self, definition: Definition, minor: int) -> None:
        self.primary_key, self.minor = definition.primary_key, minor
        self.rules: dict[tuple[str, ...], list[Gate]] = {}
        for gate in definition.quality_gates:
            if gate.odcs and gate.check in ("odcs", "sql"):
                self.rules.setdefault(gate.columns, []).append(gate)
        self.written_rules: list[Gate] = []

    def quality(self, *columns: str) -> list[Element]:
        gates = self.rules.pop(columns, [])
        self.written_rules += gates
        return [
            plain(gate.odcs)
            | {
                name: text
                for name, text in said(query=gate.query, description=gate.description).items()
                if text != str(gate.odcs.get(name)).strip()
            }
            for gate in gates
        ]

    def element(self, field: Field, prefix: str) -> Element:
        path, key = prefix + field.name, self.primary_key
        element = copied_mapping(field.odcs)
        element["physicalName" if "name" in element else "name"] = field.name
        self._add_type(element, field)
        is_key = not prefix and path in key
        element |= said(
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
        element |= said(quality=rules + self.quality(path))
        is_list = element.get("logicalType") == "array" or "items" in element
        items = copied_mapping(element.get("items", {"logicalType": "object"} if field.fields else None))
        items |= said(quality=self.quality(f"{path}[]") if is_list else None)
        members = said(properties=[self.element(member, f"{path}.") for member in field.fields])
        return element | (said(items=items | members) if is_list else members)

    def _add_type(self, element: Element, field: Field) -> None:
        usual = vocabulary.logical_type_of(field.type, self.minor, bool(field.fields))
        if foreign_type(field):
            return
        logical, physical = element.pop("logicalType", usual), element.pop("physicalType", None)
        if not physical or vocabulary.type_of(logical, str(physical), self.minor) != field.type:
            # A logical type that only stood in for the old physical one goes with it.
            logical = usual if vocabulary.stand_in(logical, str(physical or "")) else logical
            physical = field.type if vocabulary.needs_physical_type(field.type, logical, self.minor) else None
        element |= said(logicalType=logical, physicalType=physical)

    def _options(self, element: Element, field: Field) -> Element:
        options = copied_mapping(element.get("logicalTypeOptions"))
        if "logicalType" not in element:
            return options
        values = said(**{name: getattr(field, key) for key, name in vocabulary.OPTIONS.items()})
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
        entries = copied_mappings(element.pop("enum", None))
        rules, is_listed = [], values is None
        for rule in copied_mappings(element.pop("quality", None)):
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


def said(**values: Any) -> Element:
    return {name: value for name, value in values.items() if value not in (None, [], {})}


def copied_mapping(value: Any) -> Element:
    """A copy. Anything may stand under an `odcs` key that was edited by hand."""
    return dict(plain(value)) if isinstance(value, dict) else {}


def copied_mappings(value: Any) -> list[Element]:
    return [copied_mapping(item) for item in value] if isinstance(value, list) else []
