"""The demo's contracts/ folder: the registry by system, and a file for each contract."""

from collections.abc import Collection
from pathlib import Path

from seawall.contracts.spellings.writing import to_yaml
from seawall.core.definitions import Definition, Field, Spelling
from seawall.core.files import write_files
from seawall.demo.sources import Source
from seawall.onboarding.init.yaml_splice import flow

_SPELLINGS: dict[Spelling, str] = {
    "odcs": "Published by its producer, in the Open Data Contract Standard.",
    "compact": "Kept by the data team, in the compact spelling.",
    "legacy": "Nobody promised this. It records what is really delivered, in the legacy spelling.",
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
    keys = "".join(f"    {name}: {flow(value)}\n" for name, value in source.system.registry.items())
    return f"# {source.system.about}\n- x-shared: &shared\n{keys}"


def _entry(source: Source) -> str:
    own = (
        f"  {name}: {flow(value)}\n" for name, value in source.registry.items() if name != "contract_version"
    )
    return f"\n- source: {source.source_id}\n  <<: *shared\n{''.join(own)}"


def _contract(source: Source) -> str:
    spelling = source.system.spelling
    contract = Definition(
        source=source.source_id,
        contract_version=source.registry["contract_version"],
        status="documented_legacy" if spelling == "legacy" else "published",
        description=source.about,
        quality_gates=source.gates,
        on_gate_failure="quarantine_rows" if source.quarantines_rows else None,
        fields=tuple(
            Field(name=c.name, type=c.data_type, nullable=not c.is_required) for c in source.columns
        ),
    )
    return f"# {_SPELLINGS[spelling]}\n{to_yaml([contract], spelling)}"
