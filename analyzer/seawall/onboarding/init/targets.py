"""Choosing the dbt targets that record and pause."""

import re
from collections.abc import Callable
from typing import Any

from seawall.core.errors import InputError, did_you_mean
from seawall.core.files import shown_path
from seawall.dbt_project.profiles import Profile
from seawall.dbt_project.project import DbtProject
from seawall.onboarding.init.plan import Plan
from seawall.warehouse.base import adapter_names, supported
from seawall.yaml.writing import inline

_VAR = "seawall_targets"
_COMMENT = "Only these targets record drift and pause, so a pause never blocks the fix in development or CI."
_PRODUCTION_WORDS = {"prod", "production", "prd", "live"}
_LESSER_WORDS = {"pre", "non", "not", "dev", "ci", "test", "qa", "staging", "clone", "copy", "ro", "readonly"}


def set_targets(
    plan: Plan, project: DbtProject, load_profile: Callable[[], Profile], asked: list[str] | None
) -> str | None:
    """Returns the target to name in the next commands, if the default one will not do."""
    file = project.root / "dbt_project.yml"
    # dbt 1.12 takes vars from vars.yml, and then refuses them in dbt_project.yml.
    if not plan.data(file).get("vars") and plan.data(project.root / "vars.yml").get("vars"):
        file = project.root / "vars.yml"
    variables = plan.data(file).get("vars") or {}
    if not isinstance(variables, dict):
        raise InputError(f"{shown_path(file)}: `vars` is not a mapping. Check it with `dbt debug`.")
    try:
        profile, problem = load_profile(), ""
    except InputError as error:
        profile, problem = None, str(error)

    if asked is None and _VAR in variables:
        return _target_to_name(variables[_VAR], profile)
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
            f"{_VAR} was not set, so every target records and pauses. "
            f"Set it with `seawall init --targets NAME`. {problem}"
        )
        return None
    if profile:
        _require_adapters(profile, targets)
    if variables.get(_VAR) != targets:
        plan.edit(file, ("vars", _VAR), lambda _: targets, f"sets {_VAR} to {inline(targets)}", _COMMENT)
    return _target_to_name(targets, profile)


def looks_like_production(name: str) -> bool:
    words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    return bool(words & _PRODUCTION_WORDS) and not words & _LESSER_WORDS


def _choose(plan: Plan, profile: Profile) -> list[str]:
    if targets := [name for name in profile.outputs if looks_like_production(name)]:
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


def _target_to_name(targets: Any, profile: Profile | None) -> str | None:
    if not isinstance(targets, list) or not targets or (profile and profile.target_name in targets):
        return None
    return str(next((name for name in targets if profile and name in profile.outputs), targets[0]))
