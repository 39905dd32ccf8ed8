"""The standard's examples, and its schema as jsonschema applies it."""

from functools import cache
from pathlib import Path

from jsonschema import Draft201909Validator

from seawall.contracts.odcs.validation import packaged_schema

EXAMPLES = sorted((Path(__file__).parents[3] / "shared" / "odcs-examples").glob("*.yaml"))


@cache
def _validator():
    schema = packaged_schema()
    # As packaged, it asks for `map` on every property that has no logical type, which is optional.
    for part in schema["$defs"]["SchemaBaseProperty"]["allOf"]:
        if "map" in part.get("then", {}).get("required", ()):
            part["if"]["required"] = ["logicalType"]
    return Draft201909Validator(schema)


def standard_errors(document):
    return [error.message for error in _validator().iter_errors(document)]
