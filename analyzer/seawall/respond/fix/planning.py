"""Decides, for each reader of each changed table, whether and how it is to be edited."""

from collections.abc import Collection, Sequence

from seawall.core.errors import InputError
from seawall.core.phrases import listed
from seawall.dbt_project.manifest import selectable
from seawall.respond.fix.code import word
from seawall.respond.fix.columns import Describer, failure_of, views_above
from seawall.respond.fix.fixes import Fix, fixable
from seawall.respond.fix.readers import Reader, is_excepted, possible_readers, read_reader, sources_of
from seawall.respond.fix.routes import choose_route, choose_way, is_pinned, needs_view, passes_table_on
from seawall.respond.fix.tables import Unfixable
from seawall.respond.fix.trial import Trial
from seawall.respond.fix.uses import find_uses
from seawall.warehouse.base import QueryFailed


def compile_readers(trial: Trial, fixes: Sequence[Fix], excepted: Collection[str]) -> None:
    """Finds each table's readers, with their SQL as it compiles before the patch."""
    # This first run may fail on a model whose SQL is not needed.
    trial.compile(f"source:{selectable(label.source_id)}+1" for fix in fixes for label in fix.labels)
    manifest = trial.manifest
    known = {node["name"].lower() for node in manifest.nodes.values()}
    if unknown := [name for name in excepted if name.lower() not in known]:
        raise InputError(f"--except names {listed(unknown)}, which the project lacks. Give a model's name.")

    needed, helpful = list[str](), list[str]()
    for fix in fixes:
        with fix.attempt():
            fix.sources = sources_of(manifest, fix.table.source_id)
            keys = possible_readers(manifest, fix.table, fix.sources) if fix.table.shape.changes else []
            keys = [key for key in keys if not is_excepted(manifest.nodes[key], excepted)]
            readers = (read_reader(trial, key, fix.table, fix.sources) for key in keys)
            fix.readers = [reader for reader in readers if not is_pinned(reader, fix.sources)]
            needed += [r.node["unique_id"] for r in fix.readers if not needs_view(r, trial, fix.sources)]
            if any(label.unread for label in fix.labels):
                helpful += filter(manifest.is_model, manifest.downstream(fix.source_keys))
    helpful += [view["unique_id"] for key in needed for view in views_above(manifest, fixes, key)]
    error = trial.compile_missing([*needed, *helpful]) and trial.compile_missing(needed)
    for fix in fixes:
        for reader in fix.readers:
            reader.node = trial.manifest.nodes[key := reader.node["unique_id"]]
            with fix.attempt(reader):
                if key in needed and not reader.sql:
                    raise reader.unfixable(f"does not compile: {error}")


def plan(trial: Trial, describer: Describer, fixes: Sequence[Fix], excepted: Collection[str]) -> None:
    readers = []
    for fix in fixable(fixes):
        for label in fix.labels:
            for event, reason in label.unread:
                if uses := find_uses(trial, describer.warehouse, label, fix.sources, event, excepted):
                    fix.problems.append(Unfixable(reason, uses, event))
        for reader in fix.readers:
            with fix.attempt(reader):
                if reader.shape.changes and (reader.sql or needs_view(reader, trial, fix.sources)):
                    choose_route(reader, trial, fix.sources)
                    readers.append((fix, reader))
    # A parent comes first, as its children's queries may have to run its own.
    readers.sort(key=lambda pair: len(trial.manifest.upstream([pair[1].node["unique_id"]])))
    for fix, reader in readers:
        with fix.attempt(reader):
            if reader.route == "text":
                choose_way(reader, trial.manifest, fix.sources)
            is_whole = reader.route == "stand_in" and passes_table_on(reader, fix.sources)
            if reader.route and reader.route != "view" and not is_whole:
                _learn_columns(trial, describer, reader, fixes)


def _learn_columns(trial: Trial, describer: Describer, reader: Reader, fixes: Sequence[Fix]) -> None:
    key = reader.node["unique_id"]
    try:
        reader.columns = describer.columns(key, reader.sql)
        return
    except QueryFailed as failure:
        problem = reader.unfixable(f"does not run on the table as it was: {failure_of(failure)}")
    # Someone may have edited it already, for the new names that it has.
    own = [(fix, each) for fix in fixes for each in fix.readers if each.node["unique_id"] == key]
    for fix, each in own:
        text, changes = each.code.bare + each.code.jinja, each.shape.changes
        due = [c for c in changes if c.old.lower() == c.new.lower() or not word(c.new).search(text)]
        each.shape, each.route = each.shape.with_changes(due), each.route if due else None
        if each.route == "text":
            choose_way(each, trial.manifest, fix.sources)
    try:
        reader.columns = describer.columns(key, reader.sql)
    except QueryFailed:
        raise problem from None
