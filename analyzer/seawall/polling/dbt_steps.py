"""What `seawall watch` asks of dbt. Each must run in a process that ends afterwards."""

import json
import os
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from seawall.core.dbt_requirement import require_dbt
from seawall.core.errors import CouldNotCheck, InputError
from seawall.warehouse.adapter import adapter_of
from seawall.warehouse.profiles import load_target
from seawall.warehouse.target import Target

_MARK = "Seawall: "


@dataclass(frozen=True)
class Dbt:
    target: Target
    profiles_dir: Path
    profile: str | None
    work_dir: Path
    """Takes the place of target/ and logs/, which a `dbt build` may be using."""

    def load(self) -> None:
        """Imports dbt, so that no fork has to."""
        require_dbt("seawall watch runs dbt", self.target.adapter, adapter_of(self.target).extra_with_dbt)
        import_module("dbt.cli.main")
        import_module(f"dbt.adapters.{self.target.adapter}")

    def current_target(self) -> Target:
        """Read again, as dbt does for each check, so that a new password in profiles.yml takes effect."""
        return load_target(self.target.project_dir, self.profiles_dir, self.profile, self.target.name)

    def parse(self) -> Any:
        """Returns dbt's manifest."""
        outcome, events = self._invoke(["parse"], None)
        if not outcome.success:
            raise InputError(f"dbt cannot parse the project: {self._reason(outcome, events)}.")
        if "macro.seawall.detect" not in outcome.result.macros:
            raise InputError(
                f"{self.target.project_dir} does not have Seawall's dbt package. "
                "Run `seawall init`, then `dbt deps`."
            )
        # Only a later parse needs the files' text, and that reads it from disk.
        outcome.result.files = {}
        return outcome.result

    def detect(self, manifest: Any, max_poll_minutes: float | None) -> list[str]:
        """Returns what the check said. An operation runs no hook of the project."""
        arguments = json.dumps({"max_poll_minutes": max_poll_minutes})
        outcome, events = self._invoke(["run-operation", "seawall.detect", "--args", arguments], manifest)
        adapter_of(self.target).release_dbt()
        if not outcome.success:
            raise CouldNotCheck(f"{self._reason(outcome, events)}.")
        said = [event.msg.removeprefix(_MARK) for event in events if event.msg.startswith(_MARK)]
        if any("is not in seawall_targets" in message for message in said):
            raise InputError(
                f"Target '{self.target.name}' is not in the dbt var seawall_targets, so it is never checked. "
                "Pass --target with one that is."
            )
        return said

    def build_views(self, manifest: Any) -> bool:
        """Whether Seawall's own views could be built. It takes the hooks out of `manifest`."""
        # A hook may have effects of the project's own, and Seawall's would record this as a build.
        manifest.nodes = {
            key: node for key, node in manifest.nodes.items() if node.resource_type != "operation"
        }
        outcome, _ = self._invoke(["run", "--select", "package:seawall"], manifest)
        adapter_of(self.target).release_dbt()
        return bool(outcome.success)

    def _invoke(self, command: list[str], manifest: Any) -> tuple[Any, list[Any]]:
        from dbt.cli.main import dbtRunner

        events: list[Any] = []

        def keep(event: Any) -> None:
            if event.info.level != "debug":
                events.append(event.info)

        options = {
            "project-dir": self.target.project_dir,
            "profiles-dir": self.profiles_dir,
            "profile": self.profile,
            "target": self.target.name,
            "target-path": self.work_dir,
            "log-path": self.work_dir,
            "log-level": "none",
            "log-level-file": "none",
        }
        arguments = [f"--{name}={value}" for name, value in options.items() if value]
        arguments += ["--no-write-json", "--no-use-colors", "--no-send-anonymous-usage-stats"]
        earlier = Path.cwd()
        os.chdir(adapter_of(self.target).run_dir(self.target))
        try:
            return dbtRunner(manifest, [keep]).invoke(command + arguments), events
        finally:
            os.chdir(earlier)

    def _reason(self, outcome: Any, events: list[Any]) -> str:
        errors = [event.msg for event in events if event.level == "error"]
        text = str(outcome.exception or (errors[0] if errors else "dbt gave no reason"))
        text = re.sub(r"^Encountered an error[^:]*:|\n\s*> (in|called by) .*", "", text)
        return self.current_target().describe_failure(Exception(text))
