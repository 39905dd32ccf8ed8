"""Installing the gate in dbt_project.yml, and looking at the hooks that are already there."""

import re
from typing import Any

from seawall.contracts.dbt_project import DbtProject
from seawall.core.errors import InputError
from seawall.core.files import read_file, shown_path
from seawall.onboarding.init import yaml_splice
from seawall.onboarding.init.plan import Plan

GATE = "{{ seawall.gate() }}"
_COMMENT = "Seawall: fails what is downstream of a paused source."
_PACKAGE_CONFIGS: dict[str, dict[str, Any]] = {
    "materialized": {"+materialized": "ephemeral", "marts": {"+materialized": "seawall_view"}},
    "schema": {"+schema": "seawall"},
    "contract": {"+contract": {"enforced": False}},
}
_GATE_CALL = re.compile(r"seawall\s*\.\s*gate\s*\(")
_CHANGES_TABLES = re.compile(
    r"\battach\b|\bimport\s+database\b|stage_external_sources|register_upstream_external_models"
    r"|\b(create|alter|refresh)\s+(or\s+replace\s+)?(\w+\s+){0,2}(table|view)\b",
    re.IGNORECASE,
)
_MACRO = re.compile(r"\{%-?\s*macro\s+(\w+)(.*?)\{%-?\s*endmacro", re.DOTALL)


def add_gate(plan: Plan, project: DbtProject, section: str) -> None:
    """`section` is `models` or `snapshots`.

    dbt does not call the second an unused path in a project with no snapshots, because it counts the
    package's disabled nodes as users of it.
    """
    file = project.root / "dbt_project.yml"
    settings = plan.data(file)
    config = settings[section] = settings.get(section) or {}
    if not isinstance(config, dict):
        raise InputError(f"{shown_path(file)}: `{section}` is not a mapping. Check it with `dbt debug`.")
    levels = [level for level in (config, config.get(settings.get("name"))) if isinstance(level, dict)]
    if any(_GATE_CALL.search(str(level.get(_hook_key(level)))) for level in levels):
        return

    key = _hook_key(config)
    hooks = config.get(key)
    config[key] = GATE if hooks is None else [GATE, *(hooks if isinstance(hooks, list) else [hooks])]

    def edit(text: str) -> str:
        if hooks is None:
            return yaml_splice.put(text, (section, key), GATE, _COMMENT)
        return yaml_splice.prepend(text, (section, key), GATE)

    plan.splice(file, edit, settings, f"gates {section}", {section: {key: config[key]}})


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
    hooks = project.settings.get("on-run-start") or []
    hooks = [str(hook) for hook in (hooks if isinstance(hooks, list) else [hooks])]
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
