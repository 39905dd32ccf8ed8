"""Listing the dbt package in the project, and installing or upgrading it."""

import re
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from seawall.contracts.versions import version_numbers
from seawall.core.errors import InputError
from seawall.core.files import shown_path
from seawall.core.rules import dbt_package_dir
from seawall.dbt_project.package import VENDORED_PACKAGE, read_package
from seawall.dbt_project.project import DbtProject
from seawall.onboarding.init.plan import Copy, Plan
from seawall.yaml.reading import read_mapping

_SEAWALL_ADDRESS = re.compile(r"(^|[/:])(dbt[-_])?seawall([-_]dbt)?([-_.]v?\d[^/]*|\.git|/)?$", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"^https?://[^/@{]+:[^/@{]+@")
_LOG_FORMAT = re.compile(rb"macro\s+log_format_version\b[^0-9]*([0-9]{1,9})")


class _Release(NamedTuple):
    version: str
    log_format: int

    def __str__(self) -> str:
        return f"{self.version} (log format {self.log_format})"

    def is_ahead_of(self, other: "_Release") -> bool:
        is_later = version_numbers(self.version) > version_numbers(other.version)
        return is_later or self.log_format > other.log_format


def add_package(plan: Plan, project: DbtProject, git_url: str | None, revision: str | None) -> None:
    file = _packages_file(plan, project.root)
    listed = plan.data(file).get("packages") or []
    if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
        raise InputError(
            f"{shown_path(file)}: `packages` is not a list of packages. Check it with `dbt deps`."
        )
    installed = project.packages_dir() / "seawall"
    others_installed = len(project.packages())

    vendored = project.root / VENDORED_PACKAGE
    known = [*listed, *_locked(plan, project.root, listed)]
    ours = [e for e in known if _is_seawall(e, project.root) or (git_url and e.get("git") == git_url)]
    entry = ours[0] if ours else _git_entry(git_url, revision) if git_url else {"local": VENDORED_PACKAGE}
    if not ours:
        plan.edit(file, ["packages"], lambda others: [*(others or []), entry], "lists the package")
    elif git_url and entry.get("git") != git_url:
        plan.warnings.append(f"{shown_path(file)} already lists Seawall, so --git was not used.")
    elif revision and str(entry.get("revision")) != revision:
        plan.warnings.append(f"{shown_path(file)} already lists Seawall, so set its `revision` there.")

    plan.needs_deps = others_installed < len(listed) - bool(ours)
    local = project.root / str(entry["local"]) if "local" in entry else None
    if local and local.resolve() == vendored.resolve() and not _is_kept_by_hand(vendored):
        _vendor(plan, project, vendored, installed)
    else:
        plan.needs_deps |= not (ours and installed.exists())
        _warn_of_other_release(plan, local or installed, file, is_local=bool(local))


def _is_kept_by_hand(copy: Path) -> bool:
    """A clone, a submodule or a link. To write there would change something outside the project."""
    is_linked = any(path.is_symlink() for path in (copy, *copy.rglob("*")))
    return _holds_seawall(copy) and (is_linked or (copy / ".git").exists())


def _warn_of_other_release(plan: Plan, folder: Path, packages_file: Path, *, is_local: bool) -> None:
    """For a package that is not Seawall's to replace."""
    if not _holds_seawall(folder) or _compare_copy(folder).is_current:
        return
    theirs, ours = _release_of(folder), _release_of(dbt_package_dir())
    if theirs.is_ahead_of(ours):
        fix = "Upgrade the Python package seawall."
    else:
        pin = f"Set its `revision` in {shown_path(packages_file)} to this release"
        fix = (
            "Update that folder, and run `dbt deps`." if is_local else f"{pin}, and run `dbt deps --upgrade`."
        )
        fix += " Then run `dbt build`, or `dbt run --select package:seawall`, once."
    plan.warnings.append(
        f"{shown_path(folder)} holds Seawall {theirs}, and differs from this command's {ours}. {fix}"
    )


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


def _git_entry(url: str, revision: str | None) -> dict[str, Any]:
    if _PASSWORD_IN_URL.match(url):
        raise InputError(
            "--git holds a password, which would be committed. "
            "Write {{ env_var('DBT_ENV_SECRET_GIT_TOKEN') }} in its place."
        )
    # dbt warns of a package with no revision, which --warn-error makes a failure.
    return {"git": url, "revision": revision} if revision else {"git": url, "warn-unpinned": False}


def _vendor(plan: Plan, project: DbtProject, copy: Path, installed: Path) -> None:
    ours = _release_of(dbt_package_dir())
    is_installed_as_copy = installed.exists() and not installed.is_symlink()
    for folder in (copy, installed) if is_installed_as_copy else (copy,):
        if not _holds_seawall(folder) and (folder.is_file() or any(f.is_file() for f in folder.rglob("*"))):
            raise InputError(f"{shown_path(folder)} holds something else. Move it, or pass --git URL.")
        if _holds_seawall(folder) and (theirs := _release_of(folder)).is_ahead_of(ours):
            raise InputError(
                f"{shown_path(folder)} holds Seawall {theirs}, which is newer than this command's {ours}. "
                "Nothing was written. Upgrade the Python package seawall, and run `seawall init` again."
            )
        if not (compared := _compare_copy(folder)).is_current:
            plan.copies.append(compared)
    # `dbt deps` makes an absolute link, which in a copied project leads back to the original.
    if not is_installed_as_copy and installed.resolve() != copy.resolve():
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


def _compare_copy(folder: Path) -> Copy:
    wanted, present = read_package(dbt_package_dir()), read_package(folder)
    to_write = {name: text for name, text in wanted.items() if not _is_same(text, present.get(name))}
    displaced = {name: text for name, text in present.items() if name in to_write or name not in wanted}
    return Copy(folder, to_write, [name for name in present if name not in wanted], displaced)


def _is_same(text: bytes, other: bytes | None) -> bool:
    """git may have changed the line ends."""
    return other is not None and text.splitlines() == other.splitlines()


def _holds_seawall(folder: Path) -> bool:
    file = folder / "dbt_project.yml"
    return file.is_file() and read_mapping(file).get("name") == "seawall"


def _release_of(folder: Path) -> _Release:
    formats = [int(found) for text in read_package(folder).values() for found in _LOG_FORMAT.findall(text)]
    return _Release(str(read_mapping(folder / "dbt_project.yml").get("version", 0)), max(formats, default=0))
