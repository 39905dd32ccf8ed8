"""Changes the draft of an ODCS contract.

The writer says the old and the new definition in full. Only what differs between those two is then
changed in the draft, so the file's own way of saying the rest stays.
"""

from collections.abc import Callable, Sequence
from typing import Any

from seawall.contracts.definitions import Definition
from seawall.contracts.editing.records import Draft, changed_keys, pair_up, put
from seawall.contracts.loading import load_text
from seawall.contracts.odcs.custom_properties import custom_entries, snake_case
from seawall.contracts.odcs.vocabulary import status_of
from seawall.contracts.odcs.writing import to_odcs
from seawall.yaml.editing import same
from seawall.yaml.reading import plain
from seawall.yaml.writing import inline

_CUSTOM = "customProperties"


def edit_odcs(
    document: Draft, old: Definition, new: Definition, position: int, *, trusts_writer: bool = True
) -> None:
    """`position` is the object's in the schema. Unless the writer is trusted to describe the old file, the
    object is given all of the writer's wording."""
    base, target = (to_odcs([definition])[0] for definition in (old, new))
    objects = [element for element in document.get("schema") or () if "name" in element]
    element = objects[position] if objects else document
    base_object, target_object = (head.pop("schema", [{}])[0] for head in (base, target))
    if len(objects) > 1:
        # What the objects share stays, but an object can have its own status only in an active contract.
        is_active = status_of(str(document.get("status", "active"))) in (None, "published")
        shared = ("version",) if is_active else ("version", "status")
        base, target = ({name: head[name] for name in shared} for head in (base, target))
    homes = [element, document] if len(objects) == 1 else [element]
    _patch(document, base, target)
    if objects:
        _patch_mapping(element, base_object if trusts_writer else plain(element), target_object, homes)
    elif target_object:
        document["schema"] = [target_object]

    loaded = load_text(inline(document), old.place.path)
    for read in loaded.definitions[position : position + 1]:
        for name, value in changed_keys(read, new):
            if name not in ("fields", "quality_gates", "odcs"):
                _set_custom(homes, name, value)


def _patch(draft: Any, base: Any, target: Any, name: str = "") -> Any:
    if same(base, target):
        return draft
    if all(isinstance(value, dict) for value in (draft, base, target)):
        return _patch_mapping(draft, base, target, [draft])
    if all(isinstance(value, list) for value in (draft, base, target)):
        return _patch_list(draft, base, target, name)
    return target


def _patch_mapping(draft: Draft, base: Draft, target: Draft, homes: list[Draft]) -> Draft:
    for name in base | target:
        if name == _CUSTOM:
            _patch_custom(homes, _custom_values(base), _custom_values(target))
        elif name not in target:
            draft.pop(name, None)
        elif name in draft:
            draft[name] = _patch(draft[name], base.get(name, plain(draft[name])), target[name], name)
        elif name not in base or not same(base[name], target[name]):
            put(draft, name, target[name])
    return draft


def _patch_list(draft: list[Any], base: list[Any], target: list[Any], name: str) -> list[Any]:
    tests: list[Callable[[Any, Any], bool]] = [same, _is_renamed, _has_same_name]
    # An item with no name, such as a quality rule, is known by its turn.
    tests += [] if name == "properties" else [lambda one, other: not _name_of(one) and not _name_of(other)]
    in_draft = pair_up(draft, base, [test for test in tests if test is not _is_renamed])
    items = []
    for at, wanted in zip(pair_up(base, target, tests), target, strict=True):
        if at is not None and (written_at := in_draft[at]) is not None:
            items.append(_patch(draft[written_at], base[at], wanted))
        elif at is None or not same(base[at], wanted):
            items.append(wanted)
    draft[:] = items + [item for at, item in enumerate(draft) if at not in in_draft]
    return draft


def _name_of(item: Any) -> Any:
    names = (item.get(key) for key in ("physicalName", "name", "property")) if isinstance(item, dict) else ()
    return next(filter(None, names), None)


def _has_same_name(one: Any, other: Any) -> bool:
    return _name_of(one) is not None and same(_name_of(one), _name_of(other))


def _is_renamed(old: Any, new: Any) -> bool:
    former = _custom_values(new).get("renamed_from") if isinstance(new, dict) else None
    return former is not None and former == _name_of(old)


def _custom_values(element: Draft) -> Draft:
    return {name: holder[key] for name, holder, key in _custom_slots([element])}


def _custom_slots(homes: Sequence[Draft]) -> list[tuple[str, Draft, str]]:
    """Each custom key, with the mapping and the key at which its value stands."""
    slots = []
    for entry in (entry for home in homes for entry in home.get(_CUSTOM) or () if "value" in entry):
        name, value = snake_case(str(entry.get("property"))), entry["value"]
        if name == "seawall" and isinstance(value, dict):
            slots += [(snake_case(key), value, key) for key in value]
        elif str(entry.get("vendor", "seawall")).lower() == "seawall":
            slots.append((name, entry, "value"))
    return slots


def _find_custom(homes: Sequence[Draft], name: str) -> tuple[Draft, str] | None:
    return next(((holder, key) for found, holder, key in _custom_slots(homes) if found == name), None)


def _patch_custom(homes: list[Draft], base: Draft, target: Draft) -> None:
    for name in base | target:
        slot = _find_custom(homes, name)
        if name in base and name in target and (slot or same(base[name], target[name])):
            if slot:
                slot[0][slot[1]] = _patch(slot[0][slot[1]], base[name], target[name])
        elif name in target:
            _set_custom(homes, name, target[name])
        elif slot:
            _remove_custom(homes, *slot)


def _set_custom(homes: list[Draft], name: str, value: Any) -> None:
    [entry] = custom_entries({name: value})
    is_grouped = entry["property"] == "seawall"
    if slot := _find_custom(homes, name):
        if not is_grouped or slot[1] != "value":
            slot[0][slot[1]] = value
            return
        if value is None:
            _remove_custom(homes, *slot)
    entries = homes[0][_CUSTOM] = homes[0][_CUSTOM] if isinstance(homes[0].get(_CUSTOM), list) else []
    values = (each.get("value") for each in entries if each.get("property") == "seawall")
    groups = [group for group in values if isinstance(group, dict)]
    if is_grouped and groups:
        groups[0][name] = value
    else:
        entries.append(entry)


def _remove_custom(homes: list[Draft], holder: Draft, key: str) -> None:
    del holder[key]
    for home in (home for home in homes if home.get(_CUSTOM)):
        entries = home[_CUSTOM]
        entries[:] = [e for e in entries if e is not holder and (holder or e.get("value") is not holder)]
        if not entries:
            del home[_CUSTOM]
