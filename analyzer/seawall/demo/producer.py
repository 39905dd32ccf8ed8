"""A producer's repository, as it stands in a pull request."""

from pathlib import Path

from seawall.core.files import write_files
from seawall.demo.sources import Source


def write_repository(folder: Path, source: Source, contracts: Path, migration: str) -> None:
    """It has the source's contract from `contracts`, the migration that made its table, and the new one."""
    columns = ", ".join(f"{c.name} {c.data_type}{' not null' * c.is_required}" for c in source.columns)
    contract = contracts / source.system.name / f"{source.table}.yml"
    write_files(
        {
            folder / "contracts" / contract.name: contract.read_bytes(),
            folder / "migrations" / "V1__create.sql": f"create table {source.table} ({columns});\n",
            folder / "migrations" / "V2__tidy_up.sql": f"{migration}\n",
        }
    )


def ci_variables(source: Source, pull_request: int) -> dict[str, str]:
    return {
        "GITHUB_REPOSITORY": f"saltmarsh/{source.system.name}",
        "GITHUB_REF": f"refs/pull/{pull_request}/merge",
        "GITHUB_HEAD_REF": "tidy-up",
    }
