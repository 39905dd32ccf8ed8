"""The demo's contracts/ folder: the registry by system, and a file for each contract."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from seawall.contracts.definitions import ContractFormat
from seawall.contracts.formats.compact import read_compact
from seawall.contracts.writing import to_yaml
from seawall.core.errors import Problem, raise_errors
from seawall.core.files import write_files
from seawall.demo.sources import Source
from seawall.yaml.reading import as_yaml
from seawall.yaml.writing import inline

_FORMATS: dict[ContractFormat, str] = {
    "odcs": "Published by its producer, in the Open Data Contract Standard.",
    "compact": "Kept by the data team, in the compact format.",
    "legacy": "Nobody promised this. It records what is really delivered, in the legacy format.",
}


def write_contracts(folder: Path, sources: Collection[Source]) -> None:
    texts: dict[Path, str] = {}
    for source in sources:
        if source.system.registry:
            file = folder / "registry" / f"{source.system.name}.yml"
            texts[file] = (texts.get(file) or _shared_keys(source)) + _entry(source)
        if source.has_contract:
            texts[folder / source.system.name / f"{source.table}.yml"] = _contract(source)
    write_files(texts)


def _shared_keys(source: Source) -> str:
    keys = "".join(f"    {name}: {inline(value)}\n" for name, value in source.system.registry.items())
    return f"# {source.system.about}\n- x-shared: &shared\n{keys}"


def _entry(source: Source) -> str:
    own = (
        f"  {name}: {inline(value)}\n"
        for name, value in source.registry.items()
        if name != "contract_version"
    )
    return f"\n- source: {source.source_id}\n  <<: *shared\n{''.join(own)}"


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
    contract = read_compact(as_yaml(written | source.terms), problems)
    raise_errors(problems)
    assert contract is not None
    return f"# {_FORMATS[format]}\n{to_yaml([replace(contract, quality_gates=source.gates)], format)}"
