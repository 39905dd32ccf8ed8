"""dbt-core, inside this process. The project is parsed once, and its manifest is kept in memory."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from seawall.warehouse.base import adapter_of
from seawall.watch.dbt_steps import Dbt, Outcome


class DbtCore(Dbt):
    def load(self) -> None:
        """Imports dbt, so that no fork has to."""
        import_module("dbt.cli.main")
        import_module(f"dbt.adapters.{self.target.adapter}")

    def parse(self) -> Any:
        outcome, manifest = self._invoke(["parse"], None)
        self._require_parsed(outcome, getattr(manifest, "macros", ()))
        # Only a later parse needs the files' text, and that reads it from disk.
        manifest.files = {}
        return manifest

    def _run(self, command: list[str], manifest: Any) -> Outcome:
        outcome, _ = self._invoke(command, manifest)
        # The record is read next.
        adapter_of(self.target).release_dbt()
        return outcome

    def _drop_hooks(self, manifest: Any) -> None:
        manifest.nodes = {
            key: node for key, node in manifest.nodes.items() if node.resource_type != "operation"
        }

    def _invoke(self, command: list[str], manifest: Any) -> tuple[Outcome, Any]:
        from dbt.cli.main import dbtRunner

        events: list[Any] = []

        def keep(event: Any) -> None:
            if event.info.level != "debug":
                events.append(event.info)

        options: dict[str, object] = {
            "project-dir": self.target.project_dir,
            "target-path": self.work_dir,
            "log-path": self.work_dir,
            "log-level": "none",
            "log-level-file": "none",
        }
        arguments = [*command, *self._flags(options), "--no-write-json", "--no-use-colors"]
        earlier = Path.cwd()
        os.chdir(adapter_of(self.target).run_dir(self.target))
        try:
            done = dbtRunner(manifest, [keep]).invoke(arguments)
        finally:
            os.chdir(earlier)
        error = str(done.exception or next((event.msg for event in events if event.level == "error"), ""))
        error = re.sub(r"^Encountered an error[^:]*:|\n\s*> (in|called by) .*", "", error)
        return Outcome([event.msg for event in events], None if done.success else error), done.result
