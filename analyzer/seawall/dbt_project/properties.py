"""What dbt gives the Jinja in a source's properties: vars, docs blocks and the target."""

import re
from functools import cached_property
from typing import Any

from seawall.dbt_project.jinja import CannotRender, env_var, render
from seawall.dbt_project.manifest import Manifest, last_manifest
from seawall.dbt_project.project import DbtProject
from seawall.warehouse.base import Warehouse
from seawall.yaml.reading import mapping_at, read_mapping

_TARGET_KEYS = ("type", "threads", "dbname", "host", "port", "user", "role", "warehouse", "account", "path")
_DOCS_BLOCK = re.compile(r"\{%-?\s*docs\s+(\w+)\s*-?%\}(.*?)\{%-?\s*enddocs\s*-?%\}", re.DOTALL)
_REQUIRED = object()


class PropertyContext:
    def __init__(self, project: DbtProject, warehouse: Warehouse) -> None:
        self.project, self.warehouse, self.packages = project, warehouse, project.packages()
        settings = warehouse.target.settings
        self._target = {key: settings[key] for key in _TARGET_KEYS if key in settings} | {
            "name": warehouse.target.name,
            "schema": warehouse.schema,
            "database": settings.get("database") or warehouse.database,
        }

    def render(self, value: Any, package: str) -> Any:
        def var(name: str, default: Any = _REQUIRED) -> Any:
            if (found := self._variables(package).get(name, default)) is _REQUIRED:
                raise CannotRender(f"var('{name}') is not set in dbt_project.yml")
            return self.render(found, package)

        names = {"target": self._target, "project_name": self.warehouse.target.project_name}
        try:
            rendered = render(value, var=var, env_var=_env_var, doc=lambda *at: self._docs[at[-1]], **names)
        except CannotRender:
            raise
        except Exception as error:
            raise CannotRender(f"its Jinja cannot be rendered ({error})") from None
        return str(rendered) if isinstance(value, str) else value

    @cached_property
    def manifest(self) -> Manifest:
        return last_manifest(self.project)

    def _variables(self, package: str) -> dict[str, Any]:
        own = (other.settings for other in self.packages if other.name == package)
        merged: dict[str, Any] = {}
        for settings in (*own, self.project.settings, self._vars_file):
            merged |= mapping_at(settings, "vars") | mapping_at(settings, "vars", package)
        return merged

    @cached_property
    def _vars_file(self) -> dict[Any, Any]:
        path = self.project.root / "vars.yml"
        return read_mapping(path) if path.is_file() else {}

    @cached_property
    def _docs(self) -> dict[str, str]:
        return {
            name: text.strip()
            for project in (*self.packages, self.project)
            for folder in (*project.folders("model-paths", "models"), *project.folders("docs-paths", "docs"))
            for file in sorted(folder.rglob("*.md"))
            for name, text in _DOCS_BLOCK.findall(file.read_text(encoding="utf-8-sig", errors="replace"))
        }


def _env_var(name: str, default: Any = None) -> Any:
    if name.startswith("DBT_ENV_SECRET"):
        raise CannotRender(f"{name} is a secret, which dbt allows only in profiles.yml and packages.yml")
    return env_var(name, default)
