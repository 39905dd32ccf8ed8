"""The demo's dbt project: `template/` as it is, the sources and their contracts, and the dbt package."""

import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from seawall.core.files import write_files
from seawall.dbt_project.package import VENDORED_PACKAGE, package_files
from seawall.dbt_project.profiles import load_target
from seawall.demo.contract_files import write_contracts
from seawall.demo.sources import Source
from seawall.warehouse.base import connect
from seawall.warehouse.record import Record, find_record
from seawall.yaml.writing import OneLine, dump_documents

COMPANY = "Saltmarsh Coffee"
WAREHOUSE_FILE = "saltmarsh.duckdb"

_TEMPLATE = Path(__file__).with_name("template")
# Under their real names, these would take effect in Seawall's own repository.
_HIDDEN_NAMES = {"_gitignore": ".gitignore", "_github": ".github"}
_SOURCE_CALL = re.compile(r"source\('(\w+)', '(\w+)'\)")


@contextmanager
def open_record(folder: Path, *, writable: bool = False) -> Iterator[Record]:
    """Names everything, so that no DBT_* variable can lead to a real warehouse."""
    with connect(load_target(folder, folder, "saltmarsh", "prod"), writable=writable) as warehouse:
        yield find_record(warehouse)


def write_project(folder: Path, sources: Collection[Source]) -> None:
    for part in _TEMPLATE.iterdir():
        _copy(part, folder / _HIDDEN_NAMES.get(part.name, part.name))
    write_files(package_files(folder / VENDORED_PACKAGE))
    write_sources(folder, sources)
    write_contracts(folder / "contracts", sources)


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
        heading = {"name": system.name, "description": system.about, "tables": []}
        table: dict[str, Any] = {"name": source.table, "description": source.about}
        # The pull-request workflow creates the models' inputs from their declared columns.
        if source.source_id in read_by_models:
            table["columns"] = [OneLine(name=c.name, data_type=c.data_type) for c in source.columns]
        declared.setdefault(system.name, heading)["tables"].append(table)

    (folder / "models" / "sources").mkdir(exist_ok=True)
    for name, entry in declared.items():
        text = dump_documents([{"sources": [entry]}])
        spaced = re.sub(r"(?<!tables:)\n(?= {6}- name:)", "\n\n", text)
        (folder / "models" / "sources" / f"{name}.yml").write_text(spaced, encoding="utf-8")


def staging_model(folder: Path, source: Source) -> Path:
    return folder / "models" / "staging" / f"stg_{source.system.name}__{source.table}.sql"
