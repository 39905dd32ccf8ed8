"""The Jinja that dbt allows in a source's properties, rendered without dbt."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from jinja2 import StrictUndefined
from jinja2.sandbox import SandboxedEnvironment

from seawall.analysis.backfill.manifest import read_manifest
from seawall.contracts.dbt_project import DbtProject
from seawall.warehouse.base import Warehouse
from seawall.warehouse.profile_values import has_jinja
from seawall.warehouse.yaml_files import read_mapping

_TARGET_KEYS = ("type", "threads", "dbname", "host", "port", "user", "role", "warehouse", "account", "path")
_DOCS_BLOCK = re.compile(r"\{%-?\s*docs\s+(\w+)\s*-?%\}(.*?)\{%-?\s*enddocs\s*-?%\}", re.DOTALL)
_REQUIRED = object()


class CannotRender(Exception):
    pass


@dataclass
class ProjectJinja:
    project: DbtProject
    warehouse: Warehouse

    def render(self, value: Any, package: str) -> Any:
        if not isinstance(value, str) or not has_jinja(value):
            return value

        def var(name: str, default: Any = _REQUIRED) -> Any:
            if (found := self._variables(package).get(name, default)) is _REQUIRED:
                raise CannotRender(f"var('{name}') is not set in dbt_project.yml")
            return self.render(found, package)

        try:
            return self._environment.from_string(value).render(var=var)
        except CannotRender:
            raise
        except Exception as error:
            raise CannotRender(f"its Jinja cannot be rendered ({error})") from None

    def in_manifest(self, source_id: str) -> dict[str, Any] | None:
        """The source as dbt last parsed it."""
        return self._manifest_sources.get(source_id)

    @cached_property
    def packages(self) -> list[DbtProject]:
        return self.project.packages()

    @cached_property
    def _environment(self) -> SandboxedEnvironment:
        environment = SandboxedEnvironment(undefined=StrictUndefined, extensions=["jinja2.ext.do"])
        # Every value is read as text afterwards.
        environment.filters |= dict.fromkeys(("as_text", "as_bool", "as_number", "as_native"), str)
        warehouse, settings = self.warehouse, self.warehouse.target.settings
        target = {key: settings[key] for key in _TARGET_KEYS if key in settings} | {
            "name": warehouse.target.name,
            "schema": warehouse.schema,
            "database": settings.get("database") or warehouse.database,
        }
        environment.globals.update(
            env_var=_env_var,
            doc=lambda *names: self._docs[names[-1]],
            target=target,
            project_name=warehouse.target.project_name,
        )
        return environment

    def _variables(self, package: str) -> dict[str, Any]:
        own = (other.settings.get("vars") for other in self.packages if other.settings.get("name") == package)
        merged: dict[str, Any] = {}
        for level in (*own, self.project.settings.get("vars"), self._vars_file):
            if isinstance(level, dict):
                merged |= level | (level[package] if isinstance(level.get(package), dict) else {})
        return merged

    @cached_property
    def _vars_file(self) -> Any:
        path = self.project.root / "vars.yml"
        return read_mapping(path).get("vars") if path.is_file() else None

    @cached_property
    def _docs(self) -> dict[str, str]:
        return {
            name: text.strip()
            for project in (*self.packages, self.project)
            for folder in (*project.folders("model-paths", "models"), *project.folders("docs-paths", "docs"))
            for file in sorted(folder.rglob("*.md"))
            for name, text in _DOCS_BLOCK.findall(file.read_text(encoding="utf-8-sig", errors="replace"))
        }

    @cached_property
    def _manifest_sources(self) -> dict[str, dict[str, Any]]:
        return read_manifest(self.project).sources


def _env_var(name: str, default: Any = None) -> Any:
    if name.startswith("DBT_ENV_SECRET"):
        raise CannotRender(f"{name} is a secret, which dbt allows only in profiles.yml and packages.yml")
    if (value := os.environ.get(name, default)) is None:
        raise CannotRender(f"the environment variable {name} is not set")
    return value
