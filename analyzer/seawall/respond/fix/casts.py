"""Whether a column can be cast back to its old type with no value lost."""

from seawall.core.phrases import counted
from seawall.core.types import ParsedType, keeps_every_value, parse_type
from seawall.warehouse.base import QueryFailed, Warehouse


def why_not_cast(
    warehouse: Warehouse, relation: str, column: str, old_type: str, new_type: str
) -> str | None:
    """None if it can be. Where the types alone do not settle it, this reads the column once."""
    old, new = (parse_type(text, warehouse.dialect) for text in (old_type, new_type))
    if reason := why_types_lose(old, new):
        return reason
    if keeps_every_value(new, old):
        return None
    name = warehouse.syntax.name(column)
    there_and_back = f"cast(cast({name} as {old_type}) as {new_type})"
    try:
        query = f"select count(*) from {relation} where {there_and_back} is distinct from {name}"
        ((lost,),) = warehouse.query_read_only(query)
    except QueryFailed:
        return f"some of its values are no {old_type}"
    return f"a cast to {old_type} would alter {counted(int(lost), 'value')}" if lost else None


def why_types_lose(old: ParsedType, new: ParsedType) -> str | None:
    """A cast that rounds or cuts raises no error, so today's rows say nothing about tomorrow's."""
    is_scalar = not any(t.own_name or t.array_shape or t.has_fields or not t.is_known for t in (old, new))
    if not is_scalar:
        return f"Seawall knows no safe cast from {new.written_name} to {old.written_name}"
    if _is_coarser(new, old):
        return "the new type is less exact, so values may have been lost at the source"
    if _is_coarser(old, new) or (
        old.family == "text" and old.has_parameters and not keeps_every_value(new, old)
    ):
        return "a cast back would round or cut values without an error"
    families = {old.family, new.family}
    if len(families) == 1 or "text" in families or families <= {"json", "jsonb", "variant"}:
        return None
    return f"{old.written_name} and {new.written_name} do not hold the same values"


def _is_coarser(one: ParsedType, other: ParsedType) -> bool:
    if one.family == other.family:
        return one.scale < other.scale or (one.family == "float" and one.capacity < other.capacity)
    is_day = one.family == "date" and other.family.startswith("timestamp")
    return is_day or (one.family, other.family) == ("exact_number", "float")
