"""Listing the dbt package in the project, and installing it."""

import re
import subprocess
from pathlib import Path
from typing import Any

from seawall.contracts.dbt_project import DbtProject
from seawall.core.errors import InputError
from seawall.core.files import shown_path
from seawall.onboarding.dbt_package import VENDORED_PACKAGE
from seawall.onboarding.init import yaml_splice
from seawall.onboarding.init.plan import Plan
from seawall.warehouse.yaml_files import read_mapping

_SEAWALL_ADDRESS = re.compile(r"(^|[/:])(dbt[-_])?seawall([-_]dbt)?([-_.]v?\d[^/]*|\.git|/)?$", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"^https?://[^/@{]+:[^/@{]+@")


def add_package(plan: Plan, project: DbtProject, git_url: str | None, revision: str | None) -> None:
    file = _packages_file(plan, project.root)
    settings = plan.data(file)
    listed = settings.get("packages") or []
    if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
        raise InputError(
            f"{shown_path(file)}: `packages` is not a list of packages. Check it with `dbt deps`."
        )
    installed = project.packages_dir() / "seawall"
    others_installed = len(project.packages())

    known = [*listed, *_locked(plan, project.root, listed)]
    if any(_is_seawall(entry, project.root) or (git_url and entry.get("git") == git_url) for entry in known):
        if git_url and all(entry.get("git") != git_url for entry in listed):
            plan.warnings.append(f"{shown_path(file)} already lists Seawall, so --git was not used.")
        plan.needs_deps = not installed.exists() or others_installed < len(listed) - 1
        return

    entry = _git_entry(git_url, revision) if git_url else {"local": VENDORED_PACKAGE}
    plan.splice(
        file,
        lambda text: yaml_splice.append(text, "packages", entry),
        settings | {"packages": [*listed, entry]},
        "lists the package",
        {"packages": [entry]},
    )
    plan.needs_deps = bool(git_url) or others_installed < len(listed)
    if not git_url:
        _vendor(plan, project.root / VENDORED_PACKAGE, installed)


def _locked(plan: Plan, root: Path, listed: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The lock file has each package's real name, which a fork's address may not show."""
    addresses = [entry["git"] for entry in listed if "git" in entry]
    locked = plan.data(root / "package-lock.yml").get("packages") or []
    return [entry for entry in locked if isinstance(entry, dict) and entry.get("git") in addresses]


def _packages_file(plan: Plan, root: Path) -> Path:
    """dbt refuses a project that has the key `packages` in both."""
    packages, dependencies = root / "packages.yml", root / "dependencies.yml"
    uses_dependencies = "packages" in plan.data(dependencies) or not packages.exists()
    return dependencies if dependencies.exists() and uses_dependencies else packages


def _is_seawall(entry: dict[str, Any], root: Path) -> bool:
    if "local" in entry and (root / str(entry["local"]) / "dbt_project.yml").is_file():
        return _holds_seawall(root / str(entry["local"]))
    names = ("local", "git", "package", "private", "tarball", "name", "subdirectory")
    return any(_SEAWALL_ADDRESS.search(str(entry.get(name, ""))) for name in names)


def _holds_seawall(folder: Path) -> bool:
    file = folder / "dbt_project.yml"
    return file.is_file() and read_mapping(file).get("name") == "seawall"


def _git_entry(url: str, revision: str | None) -> dict[str, Any]:
    if _PASSWORD_IN_URL.match(url):
        raise InputError(
            "--git holds a password, which would be committed. "
            "Write {{ env_var('DBT_ENV_SECRET_GIT_TOKEN') }} in its place."
        )
    # dbt warns of a package with no revision, which --warn-error makes a failure.
    return {"git": url, "revision": revision} if revision else {"git": url, "warn-unpinned": False}


def _vendor(plan: Plan, copy: Path, installed: Path) -> None:
    if not _holds_seawall(copy):
        if copy.is_file() or any(file.is_file() for file in copy.rglob("*")):
            raise InputError(f"{shown_path(copy)} holds something else. Move it, or pass --git URL.")
        plan.copy_package_to = copy
    if not installed.exists():
        plan.link = (installed, copy)
    if _is_ignored_by_git(copy):
        plan.warnings.append(
            f"git ignores {shown_path(copy)}, so other checkouts will lack it. Commit it with `git add -f`."
        )


def _is_ignored_by_git(copy: Path) -> bool:
    command = ["git", "check-ignore", "--quiet", f"{VENDORED_PACKAGE}/dbt_project.yml"]
    try:
        return subprocess.run(command, cwd=copy.parents[1], capture_output=True, timeout=10).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False
