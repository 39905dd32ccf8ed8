"""The demo's dbt project: `template/` as it is, the sources and their contracts, and the dbt package."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from seawall.contracts.definitions import ContractFormat
from seawall.contracts.formats.compact import read_compact
from seawall.contracts.writing import to_yaml
from seawall.core.errors import Problem, raise_errors
from seawall.core.files import write_files
from seawall.dbt_project.package import VENDORED_PACKAGE, package_files
from seawall.dbt_project.profiles import load_target
from seawall.demo.sources import Source
from seawall.warehouse.base import connect
from seawall.warehouse.record import Record, find_record
from seawall.yaml.reading import as_yaml
from seawall.yaml.writing import OneLine, dump_documents, inline

WAREHOUSE_FILE = "saltmarsh.duckdb"
_TEMPLATE = Path(__file__).with_name("template")
_SOURCE_CALL = re.compile(r"source\('(\w+)', '(\w+)'\)")

_FORMATS: dict[ContractFormat, str] = {
    "odcs": "Published by its producer, in the Open Data Contract Standard.",
    "compact": "Kept by the data team, in the compact format.",
    "legacy": "Nobody promised this. It records what is really delivered, in the legacy format.",
}


@contextmanager
def open_record(folder: Path, *, writable: bool = False) -> Iterator[Record]:
    """Names everything, so that no DBT_* variable can lead to a real warehouse."""
    with connect(load_target(folder, folder, "saltmarsh", "prod"), writable=writable) as warehouse:
        yield find_record(warehouse)


def write_project(folder: Path, sources: Collection[Source]) -> None:
    # Contents only: the installed files may be read-only, and the copies are there to be edited.
    files = package_files(folder / VENDORED_PACKAGE)
    for file in filter(Path.is_file, _TEMPLATE.rglob("*")):
        # Under their real names, .gitignore and .github would take effect in Seawall's own repository.
        files[folder / re.sub("^_git", ".git", file.relative_to(_TEMPLATE).as_posix())] = file.read_bytes()
    write_files(files)
    write_sources(folder, sources)
    _write_contracts(folder / "contracts", sources)


def write_producer(folder: Path, source: Source, migration: str) -> None:
    """A producer's repository in a pull request: the contract, the table's first migration, and a new one."""
    files = {
        f"contracts/{source.table}.yml": _contract(source),
        "migrations/V1__create.sql": f"create table {source.table} ({source.column_list});\n",
        "migrations/V2__tidy_up.sql": f"{migration}\n",
    }
    write_files({folder / name: text for name, text in files.items()})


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

    for name, entry in declared.items():
        text = dump_documents([{"sources": [entry]}])
        spaced = re.sub(r"(?<!tables:)\n(?= {6}- name:)", "\n\n", text)
        write_files({folder / "models" / "sources" / f"{name}.yml": spaced})


def _write_contracts(folder: Path, sources: Collection[Source]) -> None:
    """The registry by system, and a file for each contract."""
    texts: dict[Path, str] = {}
    for source in sources:
        system = source.system
        if system.registry:
            file = folder / "registry" / f"{system.name}.yml"
            texts.setdefault(file, f"# {system.about}\n- x-shared: &shared\n{_keys(system.registry, 4)}")
            texts[file] += f"\n- source: {source.source_id}\n  <<: *shared\n{_keys(source.registry, 2)}"
        if "contract_version" in source.registry:
            texts[folder / system.name / f"{source.table}.yml"] = _contract(source)
    write_files(texts)


def _keys(registry: dict[str, Any], indent: int) -> str:
    lines = (f"{name}: {inline(value)}\n" for name, value in registry.items() if name != "contract_version")
    return "".join(" " * indent + line for line in lines)


def _contract(source: Source) -> str:
    format, problems = source.system.format, list[Problem]()
    fields = [
        {"name": c.name, "type": c.data_type, "nullable": not c.is_required, **source.notes.get(c.name, {})}
        for c in source.columns
    ]
    written = {
        "source": source.source_id,
        "contract_version": source.registry["contract_version"],
        "status": "documented_legacy" if format == "legacy" else "published",
        "description": source.about,
        "on_gate_failure": "quarantine_rows" if source.quarantines_rows else None,
        "fields": fields,
    }
    contract = read_compact(as_yaml(written | source.system.terms | source.terms), problems)
    raise_errors(problems)
    assert contract is not None
    return f"# {_FORMATS[format]}\n{to_yaml([replace(contract, quality_gates=source.gates)], format)}"
