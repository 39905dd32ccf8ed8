"""What a project's own files say about where its gates will run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seawall.contracts.binding import BoundSource
from seawall.contracts.dbt_project import DbtProject
from seawall.core.errors import InputError
from seawall.warehouse.profile_values import render
from seawall.warehouse.profiles import load_profile


@dataclass(frozen=True)
class Deployment:
    dialects: tuple[str, ...] = ()
    """Empty if no profile says."""
    source_configs: Mapping[Any, Any] = field(default_factory=dict)
    """`sources:` of dbt_project.yml."""

    def dbt_setting(self, source: BoundSource, name: str) -> Any:
        """The table's value, else its dbt source's, else the project's."""
        if source.dbt is None:
            return None
        levels = [self.source_configs]
        for package in map(_mapping, self.source_configs.values()):
            of_source = _mapping(package.get(source.dbt.source.text("name")))
            levels += [package, of_source, _mapping(of_source.get(source.dbt.table.text("name")))]
        for node in (source.dbt.source, source.dbt.table):
            levels += [node, _mapping(node.get("config"))]
        return next((at[key] for at in reversed(levels) for key in (name, f"+{name}") if key in at), None)


def find_deployment(
    project: DbtProject | None, profiles_dir: Path | None, profile_name: str | None, target_name: str | None
) -> Deployment:
    if project is None:
        return Deployment()
    source_configs = _mapping(project.settings.get("sources"))
    try:
        profile = load_profile(project.root, profiles_dir, profile_name, target_name)
        # Gates run only on the targets that record, which are seldom a developer's default one.
        names = (None if target_name else profile.recording_targets) or [profile.target_name]
        written = [render(_mapping(profile.outputs.get(name)).get("type"), profile.place) for name in names]
    except InputError:
        # Lint also runs where there is no profile, as in a pull request.
        written = []
    return Deployment(tuple(sorted({str(name).lower() for name in written if name})), source_configs)


def _mapping(value: Any) -> Mapping[Any, Any]:
    return value if isinstance(value, dict) else {}
