"""What `seawall watch` asks of dbt. Each step must run in a process that ends afterwards."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from seawall.core.errors import CouldNotCheck, InputError
from seawall.dbt_project.profiles import load_target
from seawall.warehouse.target import Target

_MARK = "Seawall: "


class Outcome(NamedTuple):
    messages: list[str]
    error: str | None
    """None if dbt succeeded."""


@dataclass(frozen=True)
class Dbt(ABC):
    """A `manifest` is whatever lets this dbt run the project as it last parsed."""

    target: Target
    profiles_dir: Path
    profile: str | None
    work_dir: Path
    """Takes the place of target/ and logs/, which a `dbt build` may be using."""

    @abstractmethod
    def parse(self) -> Any:
        """Returns the manifest, once `_require_parsed` has passed."""

    @abstractmethod
    def _run(self, command: list[str], manifest: Any) -> Outcome: ...

    @abstractmethod
    def _drop_hooks(self, manifest: Any) -> None: ...

    def current_target(self) -> Target:
        """Read again, as dbt does for each check, so that a new password in profiles.yml takes effect."""
        return load_target(self.target.project_dir, self.profiles_dir, self.profile, self.target.name)

    def detect(self, manifest: Any, max_poll_minutes: float | None) -> list[str]:
        """Returns what the check said. An operation runs no hook of the project."""
        arguments = json.dumps({"max_poll_minutes": max_poll_minutes})
        outcome = self._run(["run-operation", "seawall.detect", "--args", arguments], manifest)
        if outcome.error is not None:
            raise CouldNotCheck(f"{self._reason(outcome.error)}.")
        said = [message.removeprefix(_MARK) for message in outcome.messages if message.startswith(_MARK)]
        if any("is not in seawall_targets" in message for message in said):
            raise InputError(
                f"Target '{self.target.name}' is not in the dbt var seawall_targets, so it is never checked. "
                "Pass --target with one that is."
            )
        return said

    def build_views(self, manifest: Any) -> bool:
        """Whether Seawall's own views could be built. It takes the hooks out of `manifest`."""
        # A hook may have effects of the project's own, and Seawall's would record this as a build.
        self._drop_hooks(manifest)
        return self._run(["run", "--select", "package:seawall"], manifest).error is None

    def _flags(self, more: dict[str, object]) -> list[str]:
        options = {"profiles-dir": self.profiles_dir, "profile": self.profile, "target": self.target.name}
        given = [f"--{name}={value}" for name, value in (options | more).items() if value]
        return [*given, "--no-send-anonymous-usage-stats"]

    def _require_parsed(self, outcome: Outcome, macros: Collection[str]) -> None:
        if outcome.error is not None:
            raise InputError(f"dbt cannot parse the project: {self._reason(outcome.error)}.")
        if "macro.seawall.detect" not in macros:
            raise InputError(
                f"{self.target.project_dir} does not have Seawall's dbt package. "
                "Run `seawall init`, then `dbt deps`."
            )

    def _reason(self, error: str) -> str:
        return self.current_target().describe_failure(Exception(error or "dbt gave no reason"))
