"""Telling a user who lacks dbt, or another extra, exactly how to get it."""

import json
import shlex
import sys
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import urlparse

from seawall.core.errors import CouldNotCheck


def require_dbt(purpose: str, adapter: str, extra_with_dbt: str | None) -> None:
    """`purpose` begins the message, as in "seawall watch runs dbt"."""
    for name in ("dbt-core", f"dbt-{adapter}"):
        try:
            distribution(name)
        except PackageNotFoundError:
            advice = how_to_install(extra_with_dbt or f"dbt,{adapter}")
            advice += "" if extra_with_dbt else f" dbt-{adapter}"
            raise CouldNotCheck(f"{purpose}, and {name} is not installed beside Seawall. {advice}") from None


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
