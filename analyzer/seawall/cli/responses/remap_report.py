"""What `seawall resolve --as remapped` says."""

from collections.abc import Iterator

from seawall.analysis.remaps import Confirmation
from seawall.cli.document import Block, Line
from seawall.cli.options import ProjectFlags
from seawall.core.errors import SeawallError
from seawall.wording.phrases import listed


def remap_report(source_id: str, confirmed: Confirmation, flags: ProjectFlags) -> Iterator[Block]:
    for event, old, new in confirmed.pairs:
        yield Line(f"seawall.source() now gives {new} as {old}.")
        if event.change_kind == "column_drop" and event.old_type != confirmed.live_types[new]:
            change = f"from {event.old_type} to {confirmed.live_types[new]}"
            yield Line(f"Its type also changed, {change}, and is not cast back.", 1, tone="yellow")
    yield from _unshielded(source_id, [pair.old_name for pair in confirmed.pairs], flags)


def _unshielded(source_id: str, old_names: list[str], flags: ProjectFlags) -> Iterator[Block]:
    from seawall.analysis.backfill.manifest import read_manifest
    from seawall.analysis.unshielded import unshielded_readers
    from seawall.contracts.dbt_project import DbtProject

    try:
        found = unshielded_readers(read_manifest(DbtProject.find(flags.project_dir)), source_id, old_names)
    except SeawallError:
        # The remap is already recorded, and must not be reported as failed.
        found = None
    names = " or ".join(old_names)
    if found is None:
        yield Line(
            f"A model that reads {names} through a plain source() stays held. "
            "To have them listed next time, run dbt parse first.",
            tone="yellow",
        )
        return
    if found.naming:
        models = listed(found.naming, 20)
        yield Line(f"These use a plain source() and name {names}, so they will break: {models}.", tone="red")
    if found.others:
        models = listed(found.others, 20)
        yield Line(
            f"These use a plain source(), so a `select *` passes on the new name: {models}.",
            tone="yellow",
        )
    if found.naming or found.others:
        yield Line("Each that reads the column stays held until it uses seawall.source(), or the new name.")
