"""From changed tables to one patch that is proved. A source is in it whole, or not at all."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from seawall.contracts.definitions import Change
from seawall.contracts.workspace import Workspace
from seawall.core.errors import InputError
from seawall.core.phrases import listed
from seawall.core.tables import Column
from seawall.dbt_project.manifest import Node, selectable, selector_of
from seawall.respond.fix import models
from seawall.respond.fix.code import Code, edited, word
from seawall.respond.fix.contract import bump_contract, list_as_fixed, sync_patch
from seawall.respond.fix.fixtures import edit_fixtures
from seawall.respond.fix.proof import Prover, Table, difference, failure_of, views_between, without_followed
from seawall.respond.fix.properties import edit_relationships, edit_source, editing
from seawall.respond.fix.readers import (
    Reader,
    choose_route,
    choose_way,
    is_excepted,
    passes_table_on,
    possible_readers,
    read_reader,
    sources_of,
)
from seawall.respond.fix.rewriting import rewrite
from seawall.respond.fix.tables import ChangedTable, Unfixable
from seawall.respond.fix.trial import Patch, Trial
from seawall.respond.fix.uses import find_uses
from seawall.warehouse.base import QueryFailed, Warehouse


@dataclass
class Fix:
    """What becomes of one table. `labels` are its records, one for each dbt source that names it."""

    labels: list[ChangedTable]
    sources: list[Node] = field(default_factory=list)
    readers: list[Reader] = field(default_factory=list)
    """Those that the patch edits."""
    unchanged: list[Reader] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)
    """The unique ids of the generic tests on the table, after the patch."""
    contract_lines: list[str] = field(default_factory=list)
    problems: list[Unfixable] = field(default_factory=list)

    @property
    def table(self) -> ChangedTable:
        return self.labels[0]

    @contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except Unfixable as problem:
            self.problems.append(problem)
        except InputError as error:
            self.problems.append(Unfixable(str(error).rstrip(".")))


@dataclass
class Fixer:
    """The warehouse is open only between dbt's runs, as a DuckDB file lets one in at a time."""

    trial: Trial
    workspace: Workspace
    connect: Callable[[], AbstractContextManager[Warehouse]]
    fixes: list[Fix]
    excepted: Collection[str]
    decision: Change
    ended_ids: Collection[str]
    now: datetime
    columns: dict[str, list[Column]] = field(default_factory=dict)
    """What each reader gave before the changes."""

    @property
    def fixable(self) -> list[Fix]:
        return [fix for fix in self.fixes if not fix.problems]

    def run(self) -> Patch:
        self._compile_readers()
        self.before = self.trial.manifest
        self.tables = [Table(fix.table, fix.sources[0]) for fix in self.fixable]
        with self.connect() as warehouse:
            self._plan(Prover(warehouse, self.before, self.tables))
        while self.fixable:
            count, patch = len(self.fixable), self._build()
            if len(self.fixable) == count and self._is_proved(patch):
                return patch
        return Patch()

    def _compile_readers(self) -> None:
        trial = self.trial
        ids = (".".join(label.source_id.split(".", 1)) for fix in self.fixes for label in fix.labels)
        # A failure here may be that of a model which needs no compiling.
        trial.compile(f"source:{selectable(source_id)}+1" for source_id in ids)
        if unknown := [
            name
            for name in self.excepted
            if not any(is_excepted(n, [name]) for n in trial.manifest.nodes.values())
        ]:
            raise InputError(
                f"--except names {listed(unknown)}, which the project does not have. Give a model's name."
            )
        wanted, below = list[str](), list[str]()
        for fix in self.fixes:
            with fix.attempt():
                fix.sources = sources_of(trial.manifest, fix.table.source_id)
                for reader in self._readers(fix):
                    if reader.route != "view":
                        wanted.append(reader.node["unique_id"])
                keys = [source["unique_id"] for source in fix.sources]
                below += filter(
                    trial.manifest.is_model, trial.manifest.downstream(keys) if fix.table.unread else ()
                )
        keys = [source["unique_id"] for fix in self.fixable for source in fix.sources]
        below += [view for key in wanted for view in views_between(trial.manifest, keys, key)]
        self.compile_error = trial.compile_missing([*wanted, *below]) and trial.compile_missing(wanted)

    def _readers(self, fix: Fix) -> list[Reader]:
        keys = (
            possible_readers(self.trial.manifest, fix.table, fix.sources) if fix.table.shape.changes else []
        )
        keys = [key for key in keys if not is_excepted(self.trial.manifest.nodes[key], self.excepted)]
        readers = [read_reader(self.trial, Patch(), key, fix.table, fix.sources) for key in keys]
        for reader in readers:
            # Its macros may fail on the changed table, and its compiled SQL would say nothing of the old one.
            if reader.path.suffix != ".sql" or reader.code.other_calls(fix.sources):
                reader.route = "view" if reader.node["package_name"] == self.trial.project.name else "text"
        return [reader for reader in readers if reader.shape.changes]

    def _plan(self, prover: Prover) -> None:
        planned = self.fixable
        for fix in planned:
            for label in fix.labels:
                for event, reason in label.unread:
                    if uses := find_uses(
                        self.trial, prover.warehouse, label, fix.sources, event, self.excepted
                    ):
                        fix.problems.append(Unfixable(reason, uses, event))
            for reader in self._readers(fix):
                with fix.attempt():
                    reader.route = "text"
                    is_due = choose_route(reader, self.trial, Patch(), fix.sources)
                    fix.readers += [reader] * is_due
        for fix in planned:
            for reader in [reader for reader in fix.readers if reader.route != "view"]:
                with fix.attempt():
                    self._learn_columns(prover, reader)
                    is_text = reader.route == "text"
                    if not reader.shape.changes or (
                        is_text and not choose_way(reader, self.before, fix.sources)
                    ):
                        fix.readers.remove(reader)
                        fix.unchanged.append(reader)

    def _ways_in(self, key: str) -> dict[str, Reader]:
        """How one node reads each of the tables."""
        readers = ((fix, reader) for fix in self.fixes for reader in (*fix.readers, *fix.unchanged))
        return {fix.table.source_id: reader for fix, reader in readers if reader.node["unique_id"] == key}

    def _learn_columns(self, prover: Prover, reader: Reader) -> None:
        key = reader.node["unique_id"]
        if not reader.sql:
            raise reader.unfixable(f"does not compile: {self.compile_error}")
        if key in self.columns or (
            reader.route == "stand_in" and passes_table_on(reader, self._sources_of(reader))
        ):
            return
        try:
            self.columns[key] = prover.columns_before(reader.node, self._ways_in(key))
        except QueryFailed as first:
            for each in self._ways_in(key).values():
                each.shape = without_followed(each.shape, each.code)
            try:
                self.columns[key] = prover.columns_before(reader.node, self._ways_in(key))
            except QueryFailed:
                raise reader.unfixable(f"does not run on the table as it was: {failure_of(first)}") from None

    def _sources_of(self, reader: Reader) -> list[Node]:
        return next(fix.sources for fix in self.fixes if any(each is reader for each in fix.readers))

    def _build(self) -> Patch:
        patch, project = Patch(), self.trial.project
        for fix in self.fixable:
            with fix.attempt():
                fix.contract_lines = [
                    line
                    for label in fix.labels
                    for line in bump_contract(patch, self.workspace, label, self.decision, self.now)
                ]
                self._edit_models(patch, fix)
                self._edit_yaml(patch, fix)
        ids = [event.short_id for fix in self.fixable for label in fix.labels for event in label.events]
        list_as_fixed(patch, project, ids, self.ended_ids)
        return patch

    def _edit_models(self, patch: Patch, fix: Fix) -> None:
        project = self.trial.project
        for reader in fix.readers:
            if reader.route == "stand_in":
                models.add_stand_in(patch, reader, fix.sources, project)
            elif reader.route == "view":
                if not self.before.model(models.view_name(reader, fix.sources[0])):
                    models.add_view(patch, reader, fix.sources[0], project)
                models.point_at_view(patch, reader, fix.sources)
            else:
                models.edit_text(patch, reader, fix.sources)
        models.edit_macros(patch, fix.readers, fix.sources)

    def _edit_yaml(self, patch: Patch, fix: Fix) -> None:
        trial, keys = self.trial, [source["unique_id"] for source in fix.sources]
        for source in (source for source in fix.sources if source["package_name"] == trial.project.name):
            bound = self.workspace.sources.get(self.before.source_ids[source["unique_id"]])
            is_contract = bool(bound and bound.live_contracts and bound.live_contracts[-1].format == "dbt")
            with editing(patch, trial.path_of(source)) as document:
                edit_source(document, source, fix.table, is_contract=is_contract)
        tests = (self.before.nodes[key] for key in self._tests_on(keys))
        for path in {trial.path_of(test) for test in tests if test["package_name"] == trial.project.name}:
            with editing(patch, path) as document:
                edit_relationships(document, fix.sources, fix.table.shape)
        views = {r.name: models.view_name(r, fix.sources[0]) for r in fix.readers if r.route == "view"}
        edit_fixtures(patch, trial.project, fix.table, fix.sources, views)

    def _tests_on(self, keys: Collection[str]) -> list[str]:
        nodes, parents = self.trial.manifest.nodes, self.trial.manifest.parents
        return [
            key for key, node in nodes.items() if node.get("test_metadata") and set(keys) & set(parents[key])
        ]

    def _is_proved(self, patch: Patch) -> bool:
        """If not, a reader has fallen back on a subquery, or a source has left the patch."""
        trial, fixes = self.trial, self.fixable
        trial.apply(patch)
        if any(fix.contract_lines for fix in fixes):
            sync_patch(patch, trial)
            trial.apply(patch)
        selectors = [self._selector(reader, fix) for fix in fixes for reader in fix.readers]
        selectors += [
            f"source:{selectable(label.source_id)}+1,test_type:generic"
            for fix in fixes
            for label in fix.labels
        ]
        try:
            error = trial.compile(selectors)
        except InputError as failure:
            error, trial.manifest = str(failure), self.before
        if error:
            named = [fix for fix in fixes if any(word(reader.name).search(error) for reader in fix.readers)]
            for fix in named or fixes:
                fix.problems.append(Unfixable(f"the patch would not compile: {error}"))
            return False
        is_proved = True
        with self.connect() as warehouse:
            prover, fixed = (
                Prover(warehouse, self.before, self.tables),
                [fix.table.source_id for fix in fixes],
            )
            for fix in fixes:
                with fix.attempt():
                    for reader in fix.readers:
                        if reason := self._why_unproved(prover, reader, fix, fixed):
                            is_proved = False
                            if not self._fall_back(reader):
                                raise reader.unfixable(reason)
                    self._prove_tests(prover, fix, fixed)
        return is_proved and len(self.fixable) == len(fixes)

    def _fall_back(self, reader: Reader) -> bool:
        others = [each for each in self._ways_in(reader.node["unique_id"]).values() if each.way != "subquery"]
        for each in others:
            each.way = "subquery"
        return bool(others)

    def _selector(self, reader: Reader, fix: Fix) -> str:
        if reader.route in ("view", "stand_in"):
            name = models.view_name(reader, fix.sources[0]) if reader.route == "view" else reader.name
            return f"{selectable(name)},package:{self.trial.project.name}"
        return selector_of(reader.node)

    def _why_unproved(self, prover: Prover, reader: Reader, fix: Fix, fixed: list[str]) -> str | None:
        key, manifest = reader.node["unique_id"], self.trial.manifest
        name = models.view_name(reader, fix.sources[0]) if reader.route == "view" else reader.name
        node = manifest.nodes[
            f"model.{self.trial.project.name}.{name}" if reader.route in ("view", "stand_in") else key
        ]
        is_whole_table = reader.route == "view" or key not in self.columns
        if reader.route == "stand_in" and (reason := _why_unlike(reader, node, fix.sources, is_whole_table)):
            return reason
        try:
            ways_in = {fix.table.source_id: reader} if is_whole_table else self._ways_in(key)
            after = prover.columns_after(key, node.get("compiled_code") or "", ways_in, fixed)
            whole = {"unique_id": "", "compiled_code": f"select * from {fix.sources[0]['relation_name']}"}
            return difference(
                prover.columns_before(whole, ways_in) if is_whole_table else self.columns[key], after
            )
        except QueryFailed as failure:
            return f"would not run: {failure_of(failure)}"

    def _prove_tests(self, prover: Prover, fix: Fix, fixed: list[str]) -> None:
        """Only a test that may name a lost column counts, as another may fail for reasons of its own."""
        fix.tests = self._tests_on([source["unique_id"] for source in fix.sources])
        lost = [change.old for change in fix.table.shape.changes] + fix.table.dropped
        for key in fix.tests:
            test = self.trial.manifest.nodes[key]
            sql = test.get("compiled_code") or ""
            try:
                prover.columns_after(key, sql, {}, fixed)
            except QueryFailed as failure:
                if any(word(name).search(failure.reason) for name in lost):
                    place = f"test {test['name']} ({test['original_file_path']} of {test['package_name']})"
                    raise Unfixable(
                        f"{place} would not run: {failure_of(failure)}. Edit or disable it"
                    ) from None


def _why_unlike(reader: Reader, stand_in: Node, sources: list[Node], is_whole_table: bool) -> str | None:
    """A package's vars, macros and settings need not mean the same in the project."""
    original = reader.node
    hooks = (
        {
            h["sql"]
            for key in ("pre-hook", "post-hook", "pre_hook", "post_hook")
            for h in node["config"].get(key) or ()
        }
        for node in (original, stand_in)
    )
    if original["relation_name"] != stand_in["relation_name"] or next(hooks) != next(hooks):
        return "would have another place or other hooks in the project than in its package"
    code = Code(reader.sql, has_jinja=False)
    expected = edited(
        reader.sql, rewrite(code, code.tables(sources), sources[0]["identifier"], reader.shape, "subquery")
    )
    if not is_whole_table and expected.split() != (stand_in.get("compiled_code") or "").split():
        return "would compile to other SQL in the project than in its package"
    return None
