"""Makes the file that holds one definition say another, and leaves the rest of it as it stands."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from seawall.contracts.definitions import Definition
from seawall.contracts.editing.dbt_table import edit_dbt_table
from seawall.contracts.editing.records import Draft, changed_keys, edit_compact, edit_legacy
from seawall.contracts.loading import Loaded
from seawall.core.errors import InputError, UnreadableFile
from seawall.core.files import read_file
from seawall.yaml.editing import draft_of, splice
from seawall.yaml.reading import read_tree

_Editor = Callable[[Draft, Definition, Definition], None]
_EDITORS: dict[str, _Editor] = {"compact": edit_compact, "legacy": edit_legacy, "dbt": edit_dbt_table}


def edited_files(revisions: Iterable[tuple[Definition, Definition]]) -> dict[Path, bytes]:
    texts: dict[Path, str] = {}
    # From the end of each file, so that an edit moves no definition that is still to be edited.
    for old, new in sorted(revisions, key=lambda pair: pair[0].place, reverse=True):
        path = Path(old.place.path)
        texts[path] = edit_text(texts.get(path) or read_file(path).text, old, new)
    return {path: read_file(path).saved_as_before(text) for path, text in texts.items()}


def edit_text(text: str, old: Definition, new: Definition) -> str:
    """Refuses unless the result loads as `new`, with every other definition as it was."""
    before = definitions_in(text, old)
    position = next((at for at, d in enumerate(before) if d == old and d.place == old.place), None)
    if position is None:
        raise InputError(f"{old.place}: the file has changed since it was read. Run the command again.")
    if old == new:
        return text
    tree = read_tree(text, old.place.path, [])

    for change in _ways_to_edit(before, old):
        drafts = [draft_of(root) for root in tree.roots]
        try:
            change(_document_at(drafts, old), old, new)
            edited = splice(tree, drafts, is_json=old.place.path.lower().endswith(".json"))
            after = definitions_in(edited, old)
        except UnreadableFile:
            continue
        expected = [*before[:position], new, *before[position + 1 :]]
        for at in range(len(expected)):
            if _shares_document(before[at], old) and at != position:
                expected[at] = _following(before[at], old, new, after[at] if at < len(after) else new)
        if list(map(_meaning, after)) == list(map(_meaning, expected)):
            return edited
    keys = ", ".join(name for name, _ in changed_keys(old, new))
    raise InputError(
        f"{old.place}: cannot be edited in place (the result would not read back as intended), and is "
        f"unchanged. Change {keys} of {old.source} by hand."
    )


def _ways_to_edit(before: list[Definition], old: Definition) -> list[_Editor]:
    """The least intrusive first."""
    if old.format != "odcs":
        return [_EDITORS[old.format]]
    from seawall.contracts.editing.odcs_object import edit_odcs

    position = [d.place for d in before if _shares_document(d, old)].index(old.place)
    return [partial(edit_odcs, position=position, trusts_writer=trusts) for trusts in (True, False)]


def _shares_document(one: Definition, other: Definition) -> bool:
    return other.format == "odcs" and one.place_of("contract_version") == other.place_of("contract_version")


def _following(sibling: Definition, old: Definition, new: Definition, as_read: Definition) -> Definition:
    """An ODCS contract has one version, and until it is active one status, for all its objects."""
    is_shared = sibling.status == old.status and old.status != "published" and as_read.status == new.status
    return replace(
        sibling, contract_version=new.contract_version, status=new.status if is_shared else sibling.status
    )


def _meaning(definition: Definition) -> Any:
    """ODCS keeps gates with their columns, and its reader's leftovers repeat what the keys say."""
    if definition.format != "odcs":
        return definition
    gates = sorted(definition.quality_gates, key=lambda gate: gate.name)
    return _without_leftovers(replace(definition, quality_gates=tuple(gates)))


def _without_leftovers(record: Any) -> Any:
    lists = [name for name in ("fields", "quality_gates") if hasattr(record, name)]
    return replace(record, odcs={}, **{n: tuple(map(_without_leftovers, getattr(record, n))) for n in lists})


def _document_at(drafts: list[Any], definition: Definition) -> Any:
    """The last document, or item of a top-level list, that starts no later than the definition."""
    items = (item for draft in drafts for item in (draft if isinstance(draft, list) else [draft]))
    documents = [item for item in items if getattr(item, "node", None)]
    earlier = [document for document in documents if document.node.value.place <= definition.place]
    return earlier[-1] if earlier else documents[0]


def definitions_in(text: str, like: Definition) -> list[Definition]:
    loaded = Loaded()
    if like.format == "dbt":
        loaded.add_dbt_text(text, like.place.path)
        return [source.definition for source in loaded.dbt_sources]
    loaded.add_text(text, like.place.path)
    return loaded.definitions
