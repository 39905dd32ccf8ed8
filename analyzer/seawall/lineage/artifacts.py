"""dbt's manifest, catalog and compiled files."""

import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from seawall.contracts.dbt_project import DbtProject
from seawall.core.errors import InputError
from seawall.core.files import read_file, shown_path

Node = dict[str, Any]
MODEL_TYPES = ("model", "snapshot")
_SECTIONS = ("nodes", "sources", "exposures", "semantic_models", "metrics", "saved_queries")


class NoManifest(InputError):
    pass


def parents_of(node: Node) -> list[str]:
    """Sorted, because dbt-core and dbt 2 list them in different orders."""
    return sorted(set((node.get("depends_on") or {}).get("nodes") or ()))


def load_manifest(project: DbtProject) -> dict[str, Any]:
    """What dbt 2 writes in another way is put as dbt-core has it."""
    content: dict[str, Any] = json.loads((project.target_dir() / "manifest.json").read_bytes())
    if not str(content.get("metadata", {}).get("dbt_version", "1.")).startswith("1."):
        for node in content["nodes"].values():
            # It is the text of whatever file an earlier run left, even if the model has changed since.
            node.pop("compiled_code", None)
            if (config := node.get("config") or {}) and config.get("lookback") is None:
                config["lookback"] = 1
        # A column gets its table's meta. Seawall's keys would then speak for it, and let its values show.
        for source in content["sources"].values():
            inherited = (source.get("meta") or {}).items()
            for column in (source.get("columns") or {}).values():
                column["meta"] = dict(
                    item for item in (column.get("meta") or {}).items() if item not in inherited
                )
    return content


def sources_by_id(manifest: dict[str, Any], project_name: str | None) -> dict[str, Node]:
    """Where two sources have one name, the project's keeps it, and a package's begins with that package."""
    sources: dict[str, Node] = {}
    for node in sorted(manifest["sources"].values(), key=lambda node: node["package_name"] != project_name):
        source_id = f"{node['source_name']}.{node['name']}"
        sources[f"{node['package_name']}.{source_id}" if source_id in sources else source_id] = node
    return sources


class Artifacts:
    def __init__(self, project_root: Path) -> None:
        project = DbtProject.find(project_root)
        self.root, self.project_name = project.root, project.settings.get("name")
        self.target = project.target_dir()
        self._project = project
        path = self.target / "manifest.json"
        try:
            self.written_at = path.stat().st_mtime
            content = load_manifest(project)
            self.nodes: dict[str, Node] = {
                key: node for section in _SECTIONS for key, node in (content.get(section) or {}).items()
            }
            self.dialect: str = content["metadata"].get("adapter_type") or ""
            self.macros: dict[str, Node] = content.get("macros") or {}
            self.groups: dict[str, Node] = {g["name"]: g for g in (content.get("groups") or {}).values()}
            sources = sources_by_id(content, self.project_name)
            self.sources: dict[str, str] = {name: node["unique_id"] for name, node in sources.items()}
            """Unique ids by Seawall's source id."""
        except OSError as error:
            raise NoManifest(f"{shown_path(path)}: {error.strerror}. Run `dbt compile`.") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise NoManifest(
                f"{shown_path(path)} is not a whole dbt manifest. Run `dbt compile`, or let dbt finish."
            ) from None

    @cached_property
    def catalog_columns(self) -> dict[str, list[str]]:
        try:
            tables = json.loads((self.target / "catalog.json").read_bytes())["sources"]
            return {key: list(table["columns"]) for key, table in tables.items()}
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return {}

    def macros_that_mention(self, pattern: re.Pattern[str]) -> set[str]:
        """With those that call them, but without Seawall's and dbt's own."""
        macros = {k: m for k, m in self.macros.items() if not k.startswith(("macro.seawall.", "macro.dbt."))}
        found = {key for key, macro in macros.items() if pattern.search(macro.get("macro_sql", ""))}
        while more := {k for k, m in macros.items() if found.intersection(m["depends_on"]["macros"])} - found:
            found |= more
        return found

    def is_edited(self, node: Node) -> bool:
        """Whether its file has changed since dbt wrote the manifest."""
        path = self._file(node)
        if path is None or path.suffix != ".sql" or _changed_at(path) <= self.written_at:
            return False
        text, raw = (_text(path) or "").strip(), node["raw_code"].replace("\r\n", "\n").strip("\ufeff \n\t")
        return raw not in text if node["resource_type"] == "snapshot" else raw != text

    def compiled_sql(self, node: Node) -> str | None:
        if node.get("compiled_code"):
            return str(node["compiled_code"])
        path = self.target / "compiled" / node["package_name"]
        if model := self._file(node):
            changed_at = _changed_at(model)
        elif node.get("created_at"):
            # dbt-core sets it whenever it parses a node again, as after a change to a macro that it calls.
            changed_at = node["created_at"]
        else:
            # dbt 2 does not, and puts a package's compiled files under the path of its installed folder.
            package = self._project.packages_dir() / node["package_name"]
            path /= os.path.relpath(package, self.root)
            inputs = (package.parent, package / node["original_file_path"], self.root / "dbt_project.yml")
            changed_at = max(map(_changed_at, inputs))
        path /= node["original_file_path"]
        if not path.is_file():
            path /= node["path"]
        macros = (self.macros.get(key) for key in (node.get("depends_on") or {}).get("macros") or ())
        files = filter(None, (self._file(macro) for macro in macros if macro))
        return _text(path) if _changed_at(path) >= max([changed_at, *map(_changed_at, files)]) else None

    def _file(self, node: Node) -> Path | None:
        is_own = node.get("package_name") == self.project_name
        return self.root / str(node["original_file_path"]) if is_own else None


def _changed_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def _text(path: Path) -> str | None:
    try:
        return read_file(path).text
    except InputError:
        return None
