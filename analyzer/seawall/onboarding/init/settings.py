"""What Seawall needs in dbt_project.yml: the pause hook, the targets that record, and a flag for Slim CI."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from seawall.core.errors import InputError, did_you_mean
from seawall.core.files import read_file, shown_path
from seawall.dbt_project.jinja import MACRO
from seawall.dbt_project.profiles import (
    TARGETS_VAR,
    Profile,
    load_profile,
    profiles_files,
    recording_targets,
    targets_keys,
)
from seawall.dbt_project.project import DbtProject
from seawall.onboarding.init.plan import Plan
from seawall.terminal.options import ProjectFlags
from seawall.warehouse.base import adapter_names, supported
from seawall.yaml.reading import mapping_at, read_mapping
from seawall.yaml.writing import inline

_PAUSE_HOOK = "{{ seawall.gate() }}"
_HOOK_COMMENT = "Seawall: fails what is downstream of a paused source."
_PACKAGE_CONFIGS: dict[str, dict[str, Any]] = {
    "materialized": {"+materialized": "ephemeral", "marts": {"+materialized": "seawall_view"}},
    "schema": {"+schema": "seawall"},
    "contract": {"+contract": {"enforced": False}},
}
_HOOK_CALL = re.compile(r"\s*\{\{-?\s*seawall\s*\.\s*gate\s*\(\s*\)\s*-?\}\}\s*")
_LEVELS_SEARCHED = 4
_CHANGES_TABLES = re.compile(
    r"\battach\b|\bimport\s+database\b|stage_external_sources|register_upstream_external_models"
    r"|\b(create|alter|refresh)\s+(or\s+replace\s+)?(\w+\s+){0,2}(table|view)\b",
    re.IGNORECASE,
)

_SLIM_CI_FLAG = "state_modified_compare_more_unrendered_values"
_SLIM_CI_COMMENT = "Seawall: keeps its models, which only some targets build, out of state:modified."

_TARGETS_COMMENT = (
    "Only these targets record drift and pause, so a pause never blocks the fix in development or CI."
)
_PRODUCTION_WORDS = {"prod", "production", "prd", "live"}
_LESSER_WORDS = {"pre", "non", "not", "dev", "ci", "test", "qa", "staging", "clone", "copy", "ro", "readonly"}


def add_pause_hook(plan: Plan, project: DbtProject, section: str) -> None:
    """Makes it the first hook directly under `models` or `snapshots`, where it also covers packages.

    dbt does not call `snapshots` an unused path in a project with no snapshots, because it counts the
    package's disabled nodes as users of it.
    """
    file = project.root / "dbt_project.yml"
    config = plan.data(file).get(section) or {}
    if not isinstance(config, dict):
        raise InputError(f"{shown_path(file)}: `{section}` is not a mapping. Check it with `dbt debug`.")
    key = _hook_key(config)
    hooks = _as_list(config.get(key))
    if not (hooks and isinstance(hooks[0], str) and _HOOK_CALL.match(hooks[0])):
        plan.edit(file, (section, key), _with_pause_hook, "adds the pause hook", _HOOK_COMMENT)
    for keys, kept in _spare_hooks(plan.data(file)[section], (section,)):
        # A second hook does no harm, so one that cannot be taken out stays.
        with suppress(InputError):
            plan.edit(file, keys, partial(_only, kept), "removes the pause hook from its old place")


def _spare_hooks(level: dict[Any, Any], path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], list[int]]]:
    """The hooks with a call that the section's first one has made needless, and the positions of the rest."""
    key = _hook_key(level)
    hooks = [str(hook.get("sql") if isinstance(hook, dict) else hook) for hook in _as_list(level.get(key))]
    kept = [at for at, sql in enumerate(hooks) if not _HOOK_CALL.fullmatch(sql) or (at, len(path)) == (0, 1)]
    if len(kept) < len(hooks):
        yield (*path, key), kept
    for name, below in level.items() if len(path) < _LEVELS_SEARCHED else ():
        if isinstance(below, dict) and not _is_config(str(name), below):
            yield from _spare_hooks(below, (*path, name))


def _with_pause_hook(hooks: Any) -> Any:
    return [_PAUSE_HOOK, *_as_list(hooks)] if hooks else _PAUSE_HOOK


def _only(positions: list[int], hooks: Any) -> list[Any] | None:
    return [hook for at, hook in enumerate(_as_list(hooks)) if at in positions] or None


def _as_list(hooks: Any) -> list[Any]:
    return hooks if isinstance(hooks, list) else [] if hooks is None else [hooks]


def keep_package_configs(plan: Plan, project: DbtProject) -> None:
    """A config directly under `models:` overrides the package's own, so these are set back."""
    file = project.root / "dbt_project.yml"
    config = plan.data(file)["models"]
    written = {str(name).lstrip("+ ") for name, value in config.items() if _is_config(str(name), value)}
    own: dict[str, Any] = {}
    for name in sorted(written & _PACKAGE_CONFIGS.keys()):
        own |= _PACKAGE_CONFIGS[name]
    if own and "seawall" not in config:
        comment = "Seawall: keeps the settings above off its own models."
        plan.edit(
            file, ("models", "seawall"), lambda _: own, "keeps your defaults off Seawall's models", comment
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
        found[1]: found[0]
        for folder in project.folders("macro-paths", "macros")
        for file in folder.rglob("*.sql")
        for found in MACRO.finditer(read_file(file, shown_path(file)).text)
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


def set_slim_ci_flag(plan: Plan, project: DbtProject, flags: ProjectFlags) -> None:
    """Before 1.12, dbt compares a model's `config()` as it was rendered, and Seawall's differ by target."""
    file = project.root / "dbt_project.yml"
    written = plan.data(file).get("flags") or {}
    if not isinstance(written, dict):
        raise InputError(f"{shown_path(file)}: `flags` is not a mapping. Check it with `dbt debug`.")
    if _SLIM_CI_FLAG in written:
        return
    # dbt refuses to start with both `flags` here and `config` in profiles.yml.
    if not written and (configs := _profile_configs(project, flags)):
        plan.warnings += [
            f"Slim CI will list Seawall's models as modified, as dbt takes no `flags` beside the `config` in "
            f"{shown_path(path)}. Move its keys to `flags` in dbt_project.yml, and run `seawall init` again."
            for path, config in configs.items()
            if _SLIM_CI_FLAG not in config
        ]
        return
    plan.edit(file, ("flags", _SLIM_CI_FLAG), lambda _: True, "sets a flag for Slim CI", _SLIM_CI_COMMENT)
    if not written:
        plan.notes.append(
            "dbt_project.yml now has `flags`, so dbt refuses a profiles.yml with a top-level `config`.\n"
            "If your scheduler's has one, move its keys to `flags` before you deploy."
        )


def _profile_configs(project: DbtProject, flags: ProjectFlags) -> dict[Path, dict[Any, Any]]:
    """Of the user's own profiles.yml, and of those that the project keeps for its scheduler or its CI."""
    kept = (path for levels in ("", "*/", "*/*/") for path in project.root.glob(f"{levels}profiles.yml"))
    configs = {}
    for path in [*profiles_files(flags.profiles_dir, project.root), *kept]:
        with suppress(InputError):
            if project.packages_dir() not in path.parents and (
                config := mapping_at(read_mapping(path), "config")
            ):
                configs[path] = config
    return configs


def set_targets(plan: Plan, project: DbtProject, flags: ProjectFlags, asked: list[str] | None) -> str | None:
    """Returns the target to name in the next commands, if the default one will not do."""
    file = project.vars_file()
    variables = plan.data(file).get("vars") or {}
    if not isinstance(variables, dict):
        raise InputError(f"{shown_path(file)}: `vars` is not a mapping. Check it with `dbt debug`.")
    try:
        profile, problem = load_profile(project.root, flags.profiles_dir, flags.profile, flags.target), ""
    except InputError as error:
        profile, problem = None, str(error)

    keys = targets_keys(plan.data(file))
    variables = mapping_at(plan.data(file), *keys[:-1])
    if asked is None and TARGETS_VAR in variables:
        return _target_to_name(recording_targets(plan.data(file)), profile)
    if asked is not None:
        targets = asked
        for name in asked:
            if profile and name not in profile.outputs:
                guess = did_you_mean(name, profile.outputs)
                plan.warnings.append(f"the profile here has no target '{name}'.{guess}")
    elif profile:
        targets = _choose(plan, profile)
    else:
        plan.warnings.append(
            f"{TARGETS_VAR} was not set, so every target records and pauses. "
            f"Set it with `seawall init --targets NAME`. {problem}"
        )
        return None
    if profile:
        _require_adapters(profile, targets)
    if variables.get(TARGETS_VAR) != targets:
        plan.edit(file, keys, lambda _: targets, f"sets {TARGETS_VAR} to {inline(targets)}", _TARGETS_COMMENT)
    return _target_to_name(targets, profile)


def _looks_like_production(name: str) -> bool:
    words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    return bool(words & _PRODUCTION_WORDS) and not words & _LESSER_WORDS


def _choose(plan: Plan, profile: Profile) -> list[str]:
    if targets := [name for name in profile.outputs if _looks_like_production(name)]:
        plan.notes.append(
            f"Seawall records and pauses on {', '.join(targets)}, going by the names in your profile.\n"
            "To change that: seawall init --targets a,b"
        )
        return targets
    plan.notes.append(
        f"Seawall records and pauses on {profile.target_name}, your default target, as none is named like "
        "production.\nIf your scheduler uses another: seawall init --targets NAME"
    )
    return [profile.target_name]


def _require_adapters(profile: Profile, targets: list[str]) -> None:
    for name in targets:
        output = profile.outputs.get(name)
        adapter = str(output.get("type", "")) if isinstance(output, dict) else ""
        if adapter.isidentifier() and adapter not in adapter_names():
            raise InputError(
                f"{profile.place}: target '{name}' is on {adapter}, and Seawall runs on {supported('and')}. "
                "Nothing was written. Name a target on one of those with --targets."
            )


def _target_to_name(targets: Sequence[str] | None, profile: Profile | None) -> str | None:
    if not targets or (profile and profile.target_name in targets):
        return None
    return next((name for name in targets if profile and name in profile.outputs), targets[0])
