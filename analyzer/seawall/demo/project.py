"""The demo's dbt project: `template/` as it is, the sources' YAML, and a copy of the dbt package."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from seawall.core.rules import dbt_package_dir
from seawall.demo.sources import Source, SourceColumn
from seawall.warehouse.connect import connect
from seawall.warehouse.profiles import load_target
from seawall.warehouse.record import Record, find_record

COMPANY = "Saltmarsh Coffee"
WAREHOUSE_FILE = "saltmarsh.duckdb"
VENDORED_PACKAGE = "vendor/seawall"

_TEMPLATE = Path(__file__).with_name("template")
# Under their real names, these would take effect in Seawall's own repository.
_HIDDEN_NAMES = {"_gitignore": ".gitignore", "_github": ".github"}
_PACKAGE_PARTS = ("dbt_project.yml", "macros", "models", "seeds")
_SOURCE_CALL = re.compile(r"source\('(\w+)', '(\w+)'\)")


@contextmanager
def open_record(folder: Path, *, writable: bool = False) -> Iterator[Record]:
    """Names everything, so that no DBT_* variable can lead to a real warehouse."""
    with connect(load_target(folder, folder, "saltmarsh", "prod"), writable=writable) as warehouse:
        yield find_record(warehouse)


def write_project(folder: Path, sources: Iterable[Source]) -> None:
    for part in _TEMPLATE.iterdir():
        _copy(part, folder / _HIDDEN_NAMES.get(part.name, part.name))
    for name in _PACKAGE_PARTS:
        _copy(dbt_package_dir() / name, folder / VENDORED_PACKAGE / name)
    write_sources(folder, sources)


def _copy(origin: Path, destination: Path) -> None:
    """Contents only: the installed files may be read-only, and the copies are there to be edited."""
    if origin.is_dir():
        for part in origin.iterdir():
            _copy(part, destination / part.name)
    else:
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(origin, destination)


def write_sources(folder: Path, sources: Iterable[Source]) -> None:
    """One file per system."""
    models = "".join(file.read_text(encoding="utf-8") for file in (folder / "models").rglob("*.sql"))
    read_by_models = {".".join(call) for call in _SOURCE_CALL.findall(models)}
    declared: dict[str, dict[str, Any]] = {}
    for source in sources:
        system = source.system
        heading = {"name": system.name, "description": system.about, **_config(system.registry), "tables": []}
        table = {"name": source.table, "description": source.about, **_config(source.registry)}
        # The pull-request workflow creates the models' inputs from their declared columns.
        if source.has_contract or source.source_id in read_by_models:
            table["columns"] = [_column(column) for column in source.columns]
        declared.setdefault(system.name, heading)["tables"].append(table)

    (folder / "models" / "sources").mkdir(exist_ok=True)
    for name, entry in declared.items():
        text = yaml.dump({"sources": [entry]}, Dumper=_HandwrittenStyle, sort_keys=False, width=160)
        spaced = re.sub(r"(?<!tables:)\n(?= {6}- name:)", "\n\n", text)
        (folder / "models" / "sources" / f"{name}.yml").write_text(spaced, encoding="utf-8")


def staging_model(folder: Path, source: Source) -> Path:
    return folder / "models" / "staging" / f"stg_{source.system.name}__{source.table}.sql"


def _config(registry: dict[str, Any]) -> dict[str, Any]:
    return {"config": {"meta": {"seawall": registry}}} if registry else {}


def _column(column: SourceColumn) -> "_OneLine":
    constraints = {"constraints": [{"type": "not_null"}]} if column.is_required else {}
    return _OneLine(name=column.name, data_type=column.data_type, **constraints)


class _OneLine(dict[str, Any]):
    pass


class _HandwrittenStyle(yaml.SafeDumper):
    """Lists are indented under their key, as in dbt's documentation."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


_HandwrittenStyle.add_representer(
    _OneLine, lambda dumper, entry: dumper.represent_mapping("tag:yaml.org,2002:map", entry, flow_style=True)
)
