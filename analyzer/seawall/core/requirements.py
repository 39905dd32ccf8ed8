"""Finding dbt, and telling a user who lacks it, or another extra, exactly how to get it."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import urlparse

from seawall.core.errors import CouldNotCheck


def dbt2_on_path() -> Path | None:
    """The `dbt` that the user would start, if that is dbt 2."""
    on_path, beside = shutil.which("dbt"), _program_beside()
    is_our_dbt_core = on_path and beside and Path(on_path).samefile(beside) and _has("dbt-core")
    return None if is_our_dbt_core else _if_dbt2(on_path)


def dbt_program(purpose: str) -> tuple[str, bool]:
    """The `dbt` that the user would start, and whether it is dbt 2. `purpose` begins the message for none."""
    if (program := shutil.which("dbt") or _program_beside()) is None:
        raise CouldNotCheck(f"{purpose}, but there is no `dbt` on the PATH. Run it where dbt runs.")
    return program, bool(
        dbt2_on_path() if shutil.which("dbt") else not _has("dbt-core") and _if_dbt2(program)
    )


def require_dbt(purpose: str, adapter: str, extra_with_dbt: str | None) -> Path | None:
    """None if dbt-core can be imported with this adapter, or else the program of dbt 2.

    `purpose` begins the message for neither, as in "seawall watch runs dbt".
    """
    missing = [name for name in ("dbt-core", f"dbt-{adapter}") if not _has(name)]
    if not missing:
        return None
    if program := dbt2_on_path() or (_if_dbt2(_program_beside()) if "dbt-core" in missing else None):
        return program
    advice = (
        how_to_install(extra_with_dbt)
        if extra_with_dbt
        else f"{how_to_install(f'dbt,{adapter}')} dbt-{adapter}"
    )
    raise CouldNotCheck(
        f"{purpose}, but {missing[0]} is not installed beside Seawall, and the PATH has no dbt 2. {advice}"
    )


def _has(name: str) -> bool:
    try:
        version = distribution(name).version
    except PackageNotFoundError:
        return False
    # From version 2 on, dbt-core holds a program and nothing to import.
    return name != "dbt-core" or version.startswith("1.")


def _program_beside() -> str | None:
    return shutil.which("dbt", path=sysconfig.get_path("scripts"))


@cache
def _if_dbt2(program: str | None) -> Path | None:
    if program is None:
        return None
    try:
        # Not --version, which looks for updates.
        done = subprocess.run([program, "--help"], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return Path(program).absolute() if re.search(rb"(?m)^\S*dbt[\w-]* [2-9]\.\d+\.\d", done.stdout) else None


def how_to_install(extras: str) -> str:
    seawall = distribution("dbt-seawall")
    return install_advice(seawall.read_text("INSTALLER"), seawall.read_text("direct_url.json"), extras)


def install_advice(installer: str | None, direct_url: str | None, extras: str = "dbt") -> str:
    """Takes Seawall from where it came before. The arguments are what the installer noted about that."""
    from urllib.request import url2pathname

    origin = json.loads(direct_url or "{}")
    # An environment made by uv has no pip.
    command = [sys.executable, "-m", "pip", "install"]
    if (installer or "").strip() == "uv":
        command = ["uv", "pip", "install", "--python", sys.executable]

    url = urlparse(origin.get("url", ""))
    if vcs := origin.get("vcs_info"):
        requirement = [f"dbt-seawall[{extras}] @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"]
    elif url.scheme == "file" and Path(url2pathname(url.path)).exists():
        is_editable = origin.get("dir_info", {}).get("editable")
        requirement = [*(["-e"] if is_editable else []), f"{url2pathname(url.path)}[{extras}]"]
    else:
        return f'In a checkout of Seawall, run:\n  {shlex.join(command)} ".[{extras}]"'
    return f"Run:\n  {shlex.join(command + requirement)}"
