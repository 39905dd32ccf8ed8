"""The tables whose readers `seawall consumers` looks for."""

from seawall.cli.contract_options import Workspace
from seawall.consumers.inventory import WatchedTable
from seawall.consumers.registering import contracts_in_use, registered_consumers
from seawall.contracts.binding import BoundSource, find_source
from seawall.core.errors import CouldNotCheck, InputError
from seawall.core.schemas import TableAddress
from seawall.onboarding.project_jinja import ProjectJinja
from seawall.onboarding.source_tables import SourceTable
from seawall.warehouse.base import Warehouse


def watched_tables(
    workspace: Workspace, name: str | None, warehouse: Warehouse | None, notes: list[str]
) -> list[WatchedTable]:
    contracted = [source for source in workspace.sources.values() if source.contracts]
    sources = [find_source(workspace.sources, name)] if name else contracted
    if not sources:
        raise InputError("No source has a contract. Name a source, or run `seawall contract infer SOURCE`.")
    jinja = ProjectJinja(workspace.project, warehouse) if workspace.project and warehouse else None
    tables = []
    for source in sources:
        try:
            address = SourceTable(source, jinja).address() if jinja else _as_written(source)
        except CouldNotCheck as error:
            address = _as_written(source)
            notes.append(f"{source.source_id} was matched by its table's name as written: {error}.")
        columns = [field.name for contract in contracts_in_use(source) for field in contract.fields]
        consumers = registered_consumers(source)
        tables.append(
            WatchedTable(source.source_id, address, columns, consumers, source.registry.get("owner"))
        )
    return tables


def own_projects(workspace: Workspace) -> list[str]:
    projects = [workspace.project, *workspace.project.packages()] if workspace.project else []
    return [str(project.settings.get("name")) for project in projects]


def _as_written(source: BoundSource) -> TableAddress:
    """With no target to render Jinja for, a part that holds any is left open."""
    if dbt := source.dbt:
        parts = [
            dbt.source.text("database") or "",
            dbt.source.text("schema") or dbt.source.text("name") or "",
            dbt.table.text("identifier") or "",
        ]
    else:
        # A source id starts with the dbt source's name, which need not be its schema's.
        written = source.registry.get("relation") or source.source_id.rpartition(".")[2]
        parts = ["", "", *written.replace('"', "").split(".")][-3:]
    database, schema, table = ("" if "{" in part else part for part in parts)
    return TableAddress(database, schema, table or source.source_id.rpartition(".")[2])
