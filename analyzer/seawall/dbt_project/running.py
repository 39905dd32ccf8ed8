"""Running the user's own dbt on a project in a temporary folder."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from seawall.dbt_project.copy import ProjectCopy, dbt_events
from seawall.dbt_project.target import Target

# A job's variables would choose other nodes, or fail on a selector that matches nothing.
STRICT_FLAGS = ("warn_error", "warn_error_options")
_OF_A_JOB = (
    *STRICT_FLAGS,
    "defer",
    "state",
    "empty",
    "sample",
    "full_refresh",
    "fail_fast",
    "resource_types",
)


@dataclass(frozen=True)
class DbtCommand:
    program: str
    is_dbt2: bool
    target: Target
    flags: Sequence[str]
    """Those that choose the target."""
    run_dir: Path
    """The folder to which the profile's paths are relative."""

    def run(self, copy: ProjectCopy, *arguments: str) -> str | None:
        """Returns dbt's first error, without secrets, or None. Its files go to `copy.target_dir`."""
        root = copy.path_of(copy.project.root)
        options = {"project-dir": root, "target-path": copy.target_dir, "log-path": copy.folder / "logs"}
        if self.is_dbt2:
            options["packages-install-path"] = copy.path_of(copy.project.packages_dir())
        flags = [*self.flags, *(f"--{name}={value}" for name, value in options.items()), "--write-json"]
        flags += ["--log-format=json", "--log-level=info", "--no-quiet", "--no-send-anonymous-usage-stats"]
        done = subprocess.run(
            [self.program, *arguments, *flags],
            cwd=self.run_dir,
            env={name: value for name, value in os.environ.items() if not _is_of_a_job(name)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if not done.returncode:
            return None
        errors = (text for level, text in dbt_events(done.stdout) if level == "error")
        text = (" ".join(list(errors)[:3]) or done.stderr or "dbt gave no reason").replace(str(root), ".")
        text = re.sub(r"Encountered an error[^:]*:|\n\s*> (in|called by) .*", "", text)
        return self.target.describe_failure(Exception(text))


def _is_of_a_job(variable: str) -> bool:
    return re.sub("^dbt_(engine_)?(favor_|defer_|exclude_)?", "-", variable.lower()) in [
        f"-{n}" for n in _OF_A_JOB
    ]
