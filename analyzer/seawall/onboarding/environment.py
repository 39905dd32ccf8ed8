"""What one target has: the sources' live tables, and the contract versions in its record."""

from collections.abc import Collection

from seawall.analysis.environments import Environment
from seawall.contracts.binding import BoundSource
from seawall.contracts.dbt_project import DbtProject
from seawall.core.errors import CouldNotCheck
from seawall.core.schemas import TableAddress, TableState, UnreadableTable
from seawall.core.versions import version_numbers
from seawall.onboarding.project_jinja import ProjectJinja
from seawall.onboarding.source_tables import SourceTable
from seawall.warehouse.base import Warehouse
from seawall.warehouse.catalog import read_tables
from seawall.warehouse.connect import connect
from seawall.warehouse.record import find_record
from seawall.warehouse.target import NoRecord, Target


def read_environment(target: Target, project: DbtProject, sources: Collection[BoundSource]) -> Environment:
    """The connection is closed on return, so the next target may be in the same database file."""
    with connect(target) as warehouse:
        recorded: dict[str, TableAddress] = {}
        versions: dict[str, list[str]] = {}
        no_record = None
        try:
            recorded, versions = _read_record(warehouse)
        except CouldNotCheck as error:
            # A target with no record is what a comparison expects, and needs no advice.
            no_record = (error.fact if isinstance(error, NoRecord) else str(error)).rstrip(".")

        # A record is of the code that was deployed there, which need not be this checkout's.
        addresses = dict(recorded)
        tables: dict[str, TableState] = {}
        jinja = ProjectJinja(project, warehouse)
        for source in sources:
            table = SourceTable(source, jinja)
            if source.source_id in recorded or not table.is_enabled:
                continue
            try:
                address = table.address()
            except CouldNotCheck:
                address = None
            # The manifest may be another target's, and a table must not be compared with itself by mistake.
            if address is None or table.is_from_manifest:
                tables[source.source_id] = UnreadableTable("only a dbt run there can tell which table it is")
            else:
                addresses[source.source_id] = address
        states = read_tables(warehouse, addresses.values())
        tables |= {source_id: states[address] for source_id, address in addresses.items()}
        return Environment(target.name, warehouse.dialect, tables, versions, no_record)


def _read_record(warehouse: Warehouse) -> tuple[dict[str, TableAddress], dict[str, list[str]]]:
    record = find_record(warehouse)
    if record.target_name != warehouse.target.name:
        raise CouldNotCheck(
            f"Target '{warehouse.target.name}' has no record of its own: "
            f"'{record.target_name}' last wrote the one in its schema."
        )
    rows = record.query(
        "select source_id, database_name, schema_name, table_name, external_location "
        f"from {record.view('source_registry')}"
    )
    live = record.query(f"select source_id, contract_version from {record.view('contracts')} where is_live")
    versions: dict[str, list[str]] = {}
    for source_id, version in sorted(live, key=lambda row: version_numbers(row[1])):
        versions.setdefault(source_id, []).append(version)
    return {source_id: TableAddress(*address) for source_id, *address in rows}, versions
