"""Changes the draft of a record whose keys are the model's own, as in the compact and legacy formats."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import Any

from seawall.contracts.definitions import Definition, Field, Gate, Written
from seawall.contracts.formats.compact import LEGACY_NAMES, keys_of, name_gate, to_compact

Draft = dict[str, Any]


def edit_compact(draft: Draft, old: Written, new: Written) -> None:
    for name, value in changed_keys(old, new):
        set_key(draft, written_key(draft, old, name) or name, name, value, old, new)
    if isinstance(new, Gate):
        _spell_out_gate(draft, new)


def edit_legacy(document: Draft, old: Definition, new: Definition) -> None:
    contract = _section(document, "contract")
    schema = _section(contract, "schema")
    for name, value in changed_keys(old, new):
        usual = {"quality_gates": document, "fields": schema, "primary_key": schema}.get(name, contract)
        homes = ((level, _legacy_key(level, old, name)) for level in (document, contract, schema))
        home, key = next(((level, key) for level, key in homes if key), (usual, name))
        set_key(home, key, name, value, old, new)


def changed_keys(old: Written, new: Written) -> Iterator[tuple[str, Any]]:
    """With the new value in the compact format. None stands for the default."""
    before, after = to_compact(old), to_compact(new)
    return ((name, after.get(name)) for name in after | before if before.get(name) != after.get(name))


def written_key(draft: Draft, record: Written, name: str) -> str | None:
    """The key as the file spells it, which may be an alias or in another letter case."""
    attribute = keys_of(type(record)).get(name)  # type: ignore[arg-type]
    spellings = (name, *attribute.metadata["aliases"]) if attribute else (name,)
    return next((key for key in draft if key.lower().replace("-", "_") in spellings), None)


def set_key(draft: Draft, key: str, name: str, value: Any, old: Written, new: Written) -> None:
    old_items, items = getattr(old, name, None), draft.get(key)
    default = getattr(new, name, None)
    if value is None and key in draft and isinstance(default, str | bool) and default != "":
        # What was written out stays so, even as the default: `status: published`.
        draft[key] = default
    elif value is None:
        draft.pop(key, None)
    elif isinstance(items, list) and old_items and isinstance(old_items[0], Written):
        news = getattr(new, name)
        items[:] = [
            to_compact(item) if at is None else _edited_item(items[at], old_items[at], item)
            for at, item in zip(predecessors(old_items, news), news, strict=True)
        ]
    else:
        put(draft, key, _merged(items, value))


def put(draft: Draft, key: str, value: Any) -> None:
    """A new key with a single value goes above the lists and mappings, where people look for it."""
    if key in draft or isinstance(value, dict | list):
        draft[key] = value
        return
    following = list(dropwhile(lambda name: not isinstance(draft[name], dict | list), list(draft)[1:]))
    draft[key] = value
    for name in following:
        draft[name] = draft.pop(name)


def _merged(draft: Any, value: Any) -> Any:
    """The value, made of the draft's own lists and mappings, so that their layout is kept."""
    if isinstance(draft, dict) and isinstance(value, dict):
        for name in draft.keys() - value.keys():
            del draft[name]
        draft.update({name: _merged(draft.get(name), item) for name, item in value.items()})
        return draft
    if isinstance(draft, list) and isinstance(value, list):
        draft[:] = map(_merged, draft, value) if len(draft) == len(value) else value
        return draft
    is_one_for_one = isinstance(value, list) and len(value) == 1 and isinstance(draft, str | dict)
    return _merged(draft, value[0]) if is_one_for_one else value


def predecessors(olds: Sequence[Written], news: Sequence[Written]) -> list[int | None]:
    return pair_up(olds, news, (operator.eq, _is_renamed, _has_same_name, _is_same_gate))


def pair_up(
    olds: Sequence[Any], news: Sequence[Any], tests: Sequence[Callable[[Any, Any], bool]]
) -> list[int | None]:
    """For each new item, the position of the old one that it continues, by the first test that finds one."""
    unclaimed, found = dict(enumerate(olds)), dict[int, int]()
    for is_same in tests:
        for index, new in enumerate(news):
            candidates = (at for at, old in unclaimed.items() if is_same(old, new))
            if index not in found and (at := next(candidates, None)) is not None:
                found[index] = at
                del unclaimed[at]
    return [found.get(index) for index in range(len(news))]


def _is_renamed(old: Written, new: Written) -> bool:
    return isinstance(old, Field) and isinstance(new, Field) and old.name == new.renamed_from


def _has_same_name(old: Written, new: Written) -> bool:
    return any(getattr(old, name, 0) == getattr(new, name, 1) for name in ("name", "version"))


def _is_same_gate(old: Written, new: Written) -> bool:
    if not isinstance(old, Gate) or not isinstance(new, Gate):
        return False
    return old == replace(new, name=old.name, columns=old.columns)


def _edited_item(item: Any, old: Written, new: Written) -> Any:
    if old == new:
        return item
    if not isinstance(item, dict):
        return to_compact(new)
    edit_compact(item, old, new)
    return item


def _spell_out_gate(draft: Draft, gate: Gate) -> None:
    """A gate's name, check and columns imply one another. Only what no longer follows is written out."""
    stated = {name for name in ("name", "check", "columns") if written_key(draft, gate, name)}

    def follows(names: set[str]) -> bool:
        bare = replace(gate, name="", check="", columns=())
        return name_gate(replace(bare, **{n: getattr(gate, n) for n in names}), []) == gate

    if "columns" not in gate.places and "columns" in draft and follows(stated - {"columns"}):
        del draft["columns"]
    elif not follows(stated):
        for name in sorted({"name", "check", "columns"} - stated):
            if value := to_compact(gate).get(name):
                put(draft, name, value)


def _section(level: Draft, name: str) -> Draft:
    parts = (part for key, part in level.items() if key.lower() == name and isinstance(part, dict))
    return next(parts, level)


def _legacy_key(level: Draft, old: Definition, name: str) -> str | None:
    names = LEGACY_NAMES | {"schema": "fields"}
    renamed = (k for k in level if names.get(k.lower()) == name and not isinstance(level[k], dict))
    return written_key(level, old, name) or next(renamed, None)
