"""Installing the gate in dbt_project.yml, and looking at the hooks that are already there."""

import re
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any

from seawall.contracts.dbt_project import DbtProject
from seawall.core.errors import InputError
from seawall.core.files import read_file, shown_path
from seawall.onboarding.init import yaml_splice
from seawall.onboarding.init.plan import Plan
from seawall.onboarding.init.yaml_splice import KeyPath

GATE = "{{ seawall.gate() }}"
_COMMENT = "Seawall: fails what is downstream of a paused source."
_PACKAGE_CONFIGS: dict[str, dict[str, Any]] = {
    "materialized": {"+materialized": "ephemeral", "marts": {"+materialized": "seawall_view"}},
    "schema": {"+schema": "seawall"},
    "contract": {"+contract": {"enforced": False}},
}
_GATE_CALL = re.compile(r"\s*\{\{-?\s*seawall\s*\.\s*gate\s*\(\s*\)\s*-?\}\}\s*")
_LEVELS_SEARCHED = 4
_CHANGES_TABLES = re.compile(
    r"\battach\b|\bimport\s+database\b|stage_external_sources|register_upstream_external_models"
    r"|\b(create|alter|refresh)\s+(or\s+replace\s+)?(\w+\s+){0,2}(table|view)\b",
    re.IGNORECASE,
)
_MACRO = re.compile(r"\{%-?\s*macro\s+(\w+)(.*?)\{%-?\s*endmacro", re.DOTALL)


def add_gate(plan: Plan, project: DbtProject, section: str) -> None:
    """Makes it the first hook directly under `models` or `snapshots`, where it also covers packages.

    dbt does not call `snapshots` an unused path in a project with no snapshots, because it counts the
    package's disabled nodes as users of it.
    """
    file = project.root / "dbt_project.yml"
    settings = plan.data(file)
    config = settings[section] = settings.get(section) or {}
    if not isinstance(config, dict):
        raise InputError(f"{shown_path(file)}: `{section}` is not a mapping. Check it with `dbt debug`.")
    key = _hook_key(config)
    hooks = _as_list(config.get(key))
    if not (hooks and isinstance(hooks[0], str) and _GATE_CALL.match(hooks[0])):
        is_new = config.get(key) is None
        config[key] = GATE if is_new else [GATE, *hooks]

        def edit(text: str) -> str:
            if is_new:
                return yaml_splice.put(text, (section, key), GATE, _COMMENT)
            return yaml_splice.prepend(text, (section, key), GATE)

        plan.splice(file, edit, settings, f"gates all {section}", {section: {key: config[key]}})
    # The last one first, so that the others keep their positions.
    for path in reversed(list(_spare_gates(config, (section,)))):
        _remove_hook(plan, file, path)


def _spare_gates(level: dict[Any, Any], path: KeyPath) -> Iterator[KeyPath]:
    """Those that the section's first hook has made needless."""
    key = _hook_key(level)
    for position, hook in enumerate(_as_list(level.get(key))):
        sql = hook.get("sql") if isinstance(hook, dict) else hook
        if _GATE_CALL.fullmatch(str(sql)) and (position or len(path) > 1):
            yield (*path, key, position) if isinstance(level[key], list) else (*path, key)
    for name, below in level.items() if len(path) < _LEVELS_SEARCHED else ():
        if isinstance(below, dict) and not _is_config(str(name), below):
            yield from _spare_gates(below, (*path, name))


def _remove_hook(plan: Plan, file: Path, path: KeyPath) -> None:
    """With the keys that hold nothing else. A second gate does no harm, so one behind an anchor stays."""
    settings: Any = plan.data(file)
    holders = [settings]
    for name in path[:-1]:
        # A copy, so that a change which would reach an alias is seen as one.
        holders[-1][name] = copy(holders[-1][name])
        holders.append(holders[-1][name])
    while len(holders[-1]) == 1:
        holders, path = holders[:-1], path[:-1]
    del holders[-1][path[-1]]
    if text := yaml_splice.checked(plan.text(file), lambda old: yaml_splice.remove(old, path), settings):
        plan.write(file, text, "removes the gate from its old place")


def _as_list(hooks: Any) -> list[Any]:
    return hooks if isinstance(hooks, list) else [] if hooks is None else [hooks]


def shield_package(plan: Plan, project: DbtProject) -> None:
    """A config directly under `models:` overrides the package's own, so these are set back."""
    file = project.root / "dbt_project.yml"
    settings = plan.data(file)
    config = settings["models"]
    written = {str(name).lstrip("+ ") for name, value in config.items() if _is_config(str(name), value)}
    own: dict[str, Any] = {}
    for name in sorted(written & _PACKAGE_CONFIGS.keys()):
        own |= _PACKAGE_CONFIGS[name]
    if own and "seawall" not in config:
        config["seawall"] = own
        comment = "Seawall: keeps the settings above off its own models."
        plan.splice(
            file,
            lambda text: yaml_splice.put(text, ("models", "seawall"), own, comment),
            settings,
            "keeps your defaults off Seawall's models",
            {"models": {"seawall": own}},
        )


def _is_config(name: str, value: Any) -> bool:
    return name.startswith("+") or not isinstance(value, dict | None)


def _hook_key(config: dict[Any, Any]) -> str:
    """The spelling that dbt obeys, where there are several. It reads a mapping with no + as a folder."""
    keys = [
        name
        for name, value in config.items()
        if re.fullmatch(r"(\+\s*)?pre[-_]hook", str(name)) and (name[0] == "+" or not isinstance(value, dict))
    ]
    return str(sorted(keys, key=lambda name: "_" in name)[-1]) if keys else "+pre-hook"


def warn_of_early_check(plan: Plan, project: DbtProject) -> None:
    """A package's on-run-start hooks run before the project's own."""
    hooks = [str(hook) for hook in _as_list(project.settings.get("on-run-start"))]
    if not hooks or any(re.search(r"seawall\s*\.\s*detect\s*\(", hook) for hook in hooks):
        return
    macros = {
        name: body
        for folder in project.folders("macro-paths", "macros")
        for file in folder.rglob("*.sql")
        for name, body in _MACRO.findall(read_file(file, shown_path(file)).text)
    }
    reached = list(hooks)
    for text in reached:
        if found := _CHANGES_TABLES.search(text):
            plan.warnings.append(
                f"your on-run-start hooks run `{' '.join(found[0].split())}`, but after Seawall's check. "
                "If that concerns a source, set the var `seawall_auto_detect: false` "
                'and add "{{ seawall.detect() }}" as your last on-run-start hook.'
            )
            return
        reached += [macros.pop(name) for name in re.findall(r"(\w+)\s*\(", text) if name in macros]
