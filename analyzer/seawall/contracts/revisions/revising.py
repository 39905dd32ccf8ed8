"""A contract's next version: its number, and the entry that explains it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from seawall.contracts.changes.differences import bump_for, differences, needed_bump
from seawall.contracts.git_history import Revision, load_files
from seawall.core.definitions import Change, Definition, Field
from seawall.core.errors import InputError
from seawall.core.versions import BUMPS, Bump, bump_between, bumped

_DIFFERENCES_NAMED = 8


def next_version(
    old: Definition, new: Definition, decision: Change, asked: str | None, summaries: Sequence[str] = ()
) -> Definition:
    """`asked` is a bump or a version. `summaries` say what was adopted, where the fields do not show it."""
    current, found = old.contract_version or "", differences(old, new)
    needed = needed_bump(found) or "patch"
    version = asked if asked and asked not in BUMPS else bumped(current, cast(Bump, asked or needed))
    if (given := bump_between(current, version)) is None:
        raise InputError(
            f"Version {version} is not above {current}, so it would never take over. "
            f"Use {bumped(current, needed)} or higher."
        )
    if BUMPS.index(given) > BUMPS.index(needed):
        cause = next(difference for difference in found if bump_for(difference) == needed)
        raise InputError(
            f"Version {version} is a {given} bump, but this needs a {needed} one: {cause.text}. "
            f"Use {bumped(current, needed)} or higher."
        )
    texts = [*filter(None, [decision.change]), *([d.text for d in found if d.change_class] or summaries)]
    if len(texts) > _DIFFERENCES_NAMED:
        texts[_DIFFERENCES_NAMED:] = [f"and {len(texts) - _DIFFERENCES_NAMED:,} more"]
    entry = replace(decision, version=version, change="; ".join(texts) or None)
    return replace(new, contract_version=version, changes=(*old.changes, entry))


def committed_versions(contract: Definition) -> Iterator[Definition]:
    """What its file has said of the source in git, newest first. Nothing where git cannot tell."""
    paths = [Path(contract.place.path)]
    try:
        for file in Revision.find("HEAD", paths[0]).earlier_files(paths):
            loaded = load_files([file])
            if not any(problem.severity == "error" for problem in loaded.problems):
                yield from (d for d in loaded.definitions if d.source == contract.source and d.is_contract)
    except InputError:
        return


def restored(current: Definition, earlier: Definition) -> Definition:
    """The promises of `earlier`, with today's registry entry, consumers, documentation and history."""
    return replace(
        current,
        status="published" if current.status == "retired" else current.status,
        sunset_date=None if current.status == "retired" else current.sunset_date,
        fields=_renamed_back(earlier.fields, current.fields),
        load_time_column=earlier.load_time_column,
        load_time_zone=earlier.load_time_zone,
        gate_window=earlier.gate_window,
        on_gate_failure=earlier.on_gate_failure,
        max_quarantine_share=earlier.max_quarantine_share,
        primary_key=earlier.primary_key,
        additional_fields=earlier.additional_fields,
        guarantees=earlier.guarantees,
        quality_gates=earlier.quality_gates,
        examples=earlier.examples,
    )


def _renamed_back(earlier: tuple[Field, ...], current: tuple[Field, ...]) -> tuple[Field, ...]:
    names, by_name = {field.name for field in earlier}, {field.name: field for field in current}
    successors = {field.renamed_from: field for field in current if field.name not in names}
    fields = []
    for field in earlier:
        today = by_name.get(field.name) or successors.get(field.name) or field
        fields.append(
            replace(
                field,
                renamed_from=today.renamed_from if today.name == field.name else today.name,
                fields=_renamed_back(field.fields, today.fields),
            )
        )
    return tuple(fields)


def queries_to_check(old: Definition, new: Definition) -> list[tuple[str, str]]:
    """The SQL gates that name a column which is gone. Only their writer knows which table they meant."""
    gone = sorted(dict(old.field_paths()).keys() - dict(new.field_paths()).keys())
    return [
        (gate.name, path)
        for gate in new.quality_gates
        for path in gone
        if re.search(rf"(?i)(?<!\w){re.escape(path)}(?!\w)", gate.query or "")
    ]
