"""What the standard's JSON schema allows at each place in a contract.

The schema is the newest one, from the `open-data-contract-standard` package. Its references and conditions
are resolved once for each kind of value, so that checking a value is a few look-ups.
"""

import json
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

Node = dict[str, Any]
DECIDING_KEYS = ("logicalType", "type", "metric")
"""The keys whose values decide which other keys a mapping may have."""
_LIMITS = ("enum", "pattern", "minimum", "exclusiveMinimum", "minItems", "maxItems", "uniqueItems")
_OPEN_IN_FIRST_VERSION = (
    *("Server", "DataQuality", "AuthoritativeDefinitions", "SupportItem", "Pricing", "TeamMember", "Role"),
    *("ServiceLevelAgreementProperty", "CustomProperty"),
)


@dataclass
class Rules:
    types: list[str] = field(default_factory=list)
    keys: dict[str, "Shape"] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    one_of: list[str] = field(default_factory=list)
    is_closed: bool = False
    closed_later: bool = False
    """Other keys are allowed, though a later version refuses them."""
    items: "Shape | None" = None
    limits: dict[str, Any] = field(default_factory=dict)


class Shape:
    def __init__(self, definitions: Node, *nodes: Node) -> None:
        self.definitions, self.nodes = definitions, list(nodes)
        self._rules: dict[tuple[str | None, ...], Rules] = {}

    def add(self, node: Node) -> None:
        # A node that is reached twice would double at each level of nesting.
        if node not in self.nodes:
            self.nodes.append(node)

    def rules(self, kind: str, *deciders: str | None) -> Rules:
        """For a value of a JSON type, with its values of the deciding keys."""
        if (rules := self._rules.get((kind, *deciders))) is None:
            rules = self._rules[(kind, *deciders)] = Rules()
            for node in self.nodes:
                self._add(node, rules, kind, dict(zip(DECIDING_KEYS, deciders, strict=False)))
        return rules

    def _add(self, node: Node, rules: Rules, kind: str, deciders: Node) -> None:
        if "type" in node:
            rules.types = node["type"] if isinstance(node["type"], list) else [node["type"]]
        self._add_keys(node, rules)
        rules.required += [name for name in node.get("required", ()) if name not in rules.required]
        rules.is_closed |= False in (node.get("additionalProperties"), node.get("unevaluatedProperties"))
        rules.closed_later |= "closedLater" in node
        rules.limits |= {name: node[name] for name in _LIMITS if name in node}
        if "items" in node:
            rules.items = rules.items or Shape(self.definitions)
            rules.items.add(node["items"])
        if "$ref" in node:
            self._add(self._target(node["$ref"]), rules, kind, deciders)
        for part in node.get("allOf", ()):
            self._add(part, rules, kind, deciders)
        if "if" in node and _holds(node["if"], deciders):
            self._add(node["then"], rules, kind, deciders)
        elif "if" in node and _holds(node["if"], deciders, if_absent=True):
            # With no logical type, the keys of every type are allowed and none is needed.
            self._add_keys(node["then"], rules)
        for name in node.get("not", {}).get("required", ()):
            rules.keys.pop(name, None)
        if choices := node.get("oneOf") or node.get("anyOf"):
            self._add_choices(choices, rules, kind, deciders)

    def _add_keys(self, node: Node, rules: Rules) -> None:
        for name, part in node.get("properties", {}).items():
            rules.keys.setdefault(name, Shape(self.definitions)).add(part)

    def _add_choices(self, choices: list[Node], rules: Rules, kind: str, deciders: Node) -> None:
        readings = [Shape(self.definitions, choice).rules(kind) for choice in choices]
        if not any(reading.types for reading in readings):
            for choice in filter(lambda choice: "required" in choice, choices):
                rules.one_of += [name for name in choice["required"] if name not in rules.one_of]
                self._add_keys(choice, rules)
            return
        fitting = [choice for choice, reading in zip(choices, readings, strict=True) if kind in reading.types]
        if fitting:
            self._add(fitting[0], rules, kind, deciders)
        else:
            rules.types = list(dict.fromkeys(name for reading in readings for name in reading.types))
        if all("pattern" in reading.limits for reading in readings):
            rules.limits["pattern"] = "|".join(reading.limits["pattern"] for reading in readings)

    def _target(self, reference: str) -> Node:
        node = self.definitions
        for name in reference.split("/")[2:]:
            node = node[name]
        return node


def _holds(condition: Node, deciders: Node, *, if_absent: bool = False) -> bool:
    if "anyOf" in condition:
        return any(_holds(part, deciders, if_absent=if_absent) for part in condition["anyOf"])
    for name, wanted in condition["properties"].items():
        if (value := deciders.get(name)) is None:
            return if_absent and "required" not in condition
        if value not in wanted.get("enum", [wanted.get("const", value)]):
            return False
    return True


def packaged_schema() -> Node:
    # Importing the package would import pydantic, which takes longer than all the rest.
    package = find_spec("open_data_contract_standard")
    assert package is not None and package.origin is not None
    schema: Node = json.loads(Path(package.origin).with_name("schema.json").read_bytes())
    return schema


@cache
def contract_shape(minor: int) -> Shape:
    """For ODCS 3.`minor`. What came later is allowed too, since the standard's own examples use it."""
    schema = packaged_schema()
    definitions = schema["$defs"]
    if minor < 2:
        schema["required"].append("status")
        definitions["SchemaObject"]["properties"]["logicalType"]["enum"].append("blob")
    if minor == 0:
        _allow_first_spellings(definitions)
        _allow_other_keys(definitions)
    return Shape(definitions, schema)


def _allow_other_keys(definitions: Node) -> None:
    for name in _OPEN_IN_FIRST_VERSION:
        node = definitions[name].get("items", definitions[name])
        node.update(additionalProperties=True, unevaluatedProperties=True, closedLater=True)


def _allow_first_spellings(definitions: Node) -> None:
    """3.0 has free-form rules that need no operator, and `exclusiveMinimum: true` beside a `minimum`."""
    quality, library = definitions["DataQuality"], definitions["DataQualityLibrary"]
    for operator in definitions["DataQualityOperators"].pop("oneOf"):
        quality["properties"] |= operator["properties"]
    quality["properties"] |= library["properties"] | {"validValues": {"type": "array"}}
    library["required"] = []
    definitions["TeamMember"]["required"] = definitions["CustomProperty"]["required"] = []
    for part in definitions["SchemaBaseProperty"]["allOf"]:
        options = part.get("then", {}).get("properties", {}).get("logicalTypeOptions", {})
        for name, option in options.get("properties", {}).items():
            if name.startswith("exclusive"):
                option["type"] = [option["type"], "boolean"]
