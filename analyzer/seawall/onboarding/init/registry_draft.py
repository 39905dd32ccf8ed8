"""Drafting a registry entry for each source that has none.

A draft states only what the project already says. Its other keys are blank, which reads as not written.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seawall.contracts.binding import BoundSource
from seawall.contracts.formats.dbt import DbtSource
from seawall.contracts.loading import load_text
from seawall.core.errors import InputError
from seawall.core.files import shown_path
from seawall.dbt_project.jinja import has_jinja
from seawall.dbt_project.project import DbtProject
from seawall.onboarding.init.dependents import Dependents, find_dependents, suggest_tiers
from seawall.onboarding.init.plan import Plan
from seawall.yaml.reading import YamlMap
from seawall.yaml.writing import inline

_HEADING = """\
# Who owns each table of the dbt source {name}, and how much it matters.
# Fill in the blanks that you know, then run `seawall sync`. With no tier, a table is Tier 3.
#
#   Tier 1  a breaking change pauses the models downstream and pages; keep it to about one table in ten
#   Tier 2  it pauses them and goes to chat
#   Tier 3  it is recorded, and the models build

# These keys hold for every table below. A table's own win, unless they are blank.
- x-shared: &shared
    slo_tier:  # 1, 2 or 3
    owner:{owner}  # the team that produces the data
    contact:  # where to reach them, in quotes if it starts with #
    kind:  # internal (the default), vendor or external
"""
_UNKNOWN_READERS = "readers unknown: no manifest of dbt's has this source"
# A draft's own lines, as long as nobody has touched them.
_AWAITING_READERS = re.compile(
    rf"(?m)^(- source: (.+)\n  <<: \*shared\n(?:  owner: .*\n)?  slo_tier:  # ){_UNKNOWN_READERS}$"
)
_OWNER_KEYS = ("owner", "owners", "team")


def draft_registry(
    plan: Plan, project: DbtProject, folder: Path, sources: dict[str, BoundSource]
) -> dict[Path, str]:
    """Returns the new text of each file that gains entries."""
    lacking = [source.dbt for source in sources.values() if source.dbt and not _has_entry(source, project)]
    if computed := [source.source_id for source in lacking if has_jinja(source.source_id)]:
        plan.warnings.append(
            f"only dbt can work out the name of {computed[0]}, so it has no draft. "
            "Put its entry under its config.meta.seawall."
        )
    by_file: dict[Path, list[DbtSource]] = {}
    for source in lacking:
        if source.source_id not in computed:
            stem = re.sub(r"[^\w-]", "_", str(source.source.text("name")))[:100]
            by_file.setdefault(folder / f"{stem.lower()}.yml", []).append(source)
    awaiting = [file for file in sorted(folder.glob("*.yml")) if _AWAITING_READERS.search(plan.text(file))]
    dependents = find_dependents(project, sources) if by_file or awaiting else {}
    tiers = suggest_tiers(dependents)
    advice = {inline(source_id): _advice(found, tiers[source_id]) for source_id, found in dependents.items()}
    for file in awaiting:
        text = _AWAITING_READERS.sub(lambda at: at[1] + advice.get(at[2], _UNKNOWN_READERS), plan.text(file))
        if text != plan.text(file):
            plan.write(file, text, "suggests tiers")
    for file, members in by_file.items():
        members.sort(key=lambda source: tiers[source.source_id])
        text = _extended(plan.text(file), file, members, advice)
        plan.write(file, text, f"drafts {len(members):,} registry entr{'y' if len(members) == 1 else 'ies'}")
    drafted = (inline(member.source_id) for members in by_file.values() for member in members)
    if unknown := sum(advice[name] == _UNKNOWN_READERS for name in drafted):
        plan.notes.append(
            f"Only dbt can tell what reads {unknown:,} of the sources, so they have no suggested tier.\n"
            "To get one: dbt parse, and then seawall init again"
        )
    return {file: plan.text(file) for file in (*awaiting, *by_file) if file in plan.changes}


def _extended(text: str, file: Path, members: list[DbtSource], advice: dict[str, str]) -> str:
    shared_owner = _owner(members[0].source)
    if any(_owner(member.source) != shared_owner for member in members):
        shared_owner = None
    entries = "".join(_entry(member, shared_owner, advice[inline(member.source_id)]) for member in members)
    name = _one_line(str(members[0].source.text("name")))
    heading = _HEADING.format(name=name, owner=f" {inline(shared_owner)}" if shared_owner else "")
    before = text.removesuffix("\n") + "\n"
    # The user may have reshaped an earlier draft, and then a new document is the safe way to add to it.
    drafts = [before + entries, f"{before}\n---\n{heading}{entries}"] if text.strip() else [heading + entries]
    old = load_text(text, shown_path(file)).definitions
    for draft in drafts:
        try:
            new = load_text(draft, shown_path(file))
        except InputError:
            continue
        kept, added = new.definitions[: len(old)], new.definitions[len(old) :]
        is_sound = all(problem.severity != "error" for problem in new.problems)
        if is_sound and kept == old and [d.source for d in added] == [m.source_id for m in members]:
            return draft
    lines = "\n".join(f"- source: {inline(member.source_id)}" for member in members)
    raise InputError(
        f"{shown_path(file)} cannot be added to without changing what it says. Nothing was written. "
        f"Add these entries by hand, and run `seawall init` again:\n\n{lines}"
    )


def _entry(source: DbtSource, shared_owner: str | None, advice: str) -> str:
    owner = _owner(source.table) or _owner(source.source)
    return (
        f"\n- source: {inline(source.source_id)}\n  <<: *shared\n"
        + (f"  owner: {inline(owner)}\n" if owner and owner != shared_owner else "")
        + f"  slo_tier:  # {advice}\n"
    )


def _advice(dependents: Dependents, tier: int) -> str:
    parts = [
        f"the {noun} {names[0]}" if len(names) == 1 else f"{len(names):,} {noun}s"
        for noun, names in (("model", dependents.models), ("exposure", dependents.exposures))
        if names
    ]
    if not parts:
        return f"perhaps {tier}: no model reads it" if dependents.is_complete else _UNKNOWN_READERS
    return _one_line(
        f"perhaps {tier}: feeds {'' if dependents.is_complete else 'at least '}{' and '.join(parts)}"
    )


def _has_entry(source: BoundSource, project: DbtProject) -> bool:
    assert source.dbt
    if any(not d.is_contract or d.registry.keys() - d.implied_keys for d in source.definitions):
        return True
    # These may be all Jinja, or stand in dbt_project.yml, and then only dbt sees their keys.
    in_meta = [meta.get("seawall") for node in (source.dbt.source, source.dbt.table) for meta in _metas(node)]
    names = {project.name, source.dbt.source.text("name"), *source.dbt.names}
    names |= set(Path(source.dbt.table.place.path).parts)
    return any(in_meta) or _is_configured(project.settings.get("sources"), names)


def _is_configured(level: Any, names: set[Any], depth: int = 0) -> bool:
    if not isinstance(level, dict) or depth > len(names):
        return False
    has_entry = isinstance(meta := level.get("+meta"), dict) and "seawall" in meta
    return has_entry or any(_is_configured(level.get(name), names, depth + 1) for name in names)


def _metas(node: YamlMap) -> Iterator[YamlMap]:
    for holder in (node.get("config"), node):
        if isinstance(holder, YamlMap) and isinstance(meta := holder.get("meta"), YamlMap):
            yield meta


def _owner(node: YamlMap) -> str | None:
    """From dbt's own `meta`, where catalogs look for it."""
    for meta in _metas(node):
        by_key = {name.lower(): value for name, value in meta.items()}
        for written in (by_key.get(name) for name in _OWNER_KEYS):
            owners = [
                item.get("name") or item.get("team") or item.get("email") if isinstance(item, dict) else item
                for item in (written if isinstance(written, list) else [written])
            ]
            text = ", ".join(owner.strip() for owner in owners if isinstance(owner, str) and owner.strip())
            if text and not has_jinja(text):
                return text
    return None


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
