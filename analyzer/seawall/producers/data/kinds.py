"""Kinds of type, as coarse as the values in a text file can tell them apart."""

from seawall.core.types import ParsedType

_KIND_OF_FAMILY = {
    **{name: name for name in ("float", "boolean", "date", "uuid")},
    **dict.fromkeys(("timestamp", "timestamptz", "timestampltz", "any_timestamp", "any_date"), "timestamp"),
    **dict.fromkeys(("time", "timetz", "any_time"), "time"),
    **dict.fromkeys(("struct", "map"), "object"),
    **dict.fromkeys(("array", "vector"), "array"),
    **dict.fromkeys(("json", "jsonb", "variant", "union"), "any"),
    "any_integer": "integer",
}


def kind_of_type(parsed: ParsedType) -> str:
    """Whatever has no form of its own in a text file, such as an enum or an address, is `text`."""
    if parsed.array_shape:
        return "array"
    if parsed.family == "exact_number":
        is_decimal = parsed.type_name == "decimal" and (parsed.scale > 0 or not parsed.has_written_parameters)
        return "decimal" if is_decimal else "integer"
    return _KIND_OF_FAMILY.get(parsed.family, "text")
