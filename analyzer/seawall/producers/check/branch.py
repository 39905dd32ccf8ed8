"""`seawall check`, from the inputs to the report: every live contract against the branch's schema."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from seawall.contracts.binding import BoundSource, bind
from seawall.contracts.definitions import Compatibility, Field
from seawall.contracts.git_history import Revision
from seawall.contracts.loading import load_paths
from seawall.contracts.type_names import nearest_type, unknown_type
from seawall.core.errors import NOWHERE, InputError, Place, Problem, did_you_mean, raise_errors
from seawall.core.phrases import grouped
from seawall.producers.check.announcements import terms_of
from seawall.producers.check.pairing import Match, Tables, labels, names_of, odcs_object
from seawall.producers.check.past import Earlier, Published, head_timeline, read_earlier
from seawall.producers.check.requirements import with_bypasses
from seawall.producers.check.source import SourceCheck, loosened_terms
from seawall.producers.check.unverified import left_out_files, unverified_statements
from seawall.producers.inputs import Inputs, read_inputs
from seawall.producers.produced import ProducedSchema
from seawall.producers.report import SEVERITIES, CheckReport, Finding

# ODCS's `physicalType`s, by the inputs that can hold them. Fixtures can hold any.
_TABLE_KINDS = {"table", "view"}
_MESSAGE_KINDS = {"topic", "message", "event", "stream", "file"}


class BranchCheck:
    def __init__(self, inputs: Inputs, now: datetime, input_flags: str) -> None:
        """Reads all that is compared. `input_flags` is for the commands that findings suggest."""
        self.inputs, self.now, self.input_flags = inputs, now, input_flags
        folder = inputs.contracts or Path("contracts")
        if inputs.against is not None and not inputs.against.strip():
            raise InputError("--against is empty. If an environment variable gives it, check that it is set.")
        self.published = Published(inputs.against, folder) if inputs.against else None
        self.published_sources = self.published.sources if self.published else {}
        self.sources = self._work_tree_sources(folder)
        self.schemas = read_inputs(inputs)
        raise_errors(self._misspelt_types())
        self.head = head_timeline(folder)
        self.earlier = read_earlier(inputs, self.published.revision) if self.published else Earlier()
        self._tables, self._earlier = Tables(self.schemas), Tables(self.earlier.schemas)
        self._checks = self._source_checks()

    def report(self) -> CheckReport:
        findings, checked = list(self._published_faults()), []
        breaks = grouped(self._format_breaks(), lambda found: found.source_id or "")
        findings += breaks.get("", [])
        for check in self._checks:
            own_breaks = breaks.get(check.source.source_id, [])
            if not own_breaks and self._is_about_another_input(check.source):
                findings += [check.withdrawn()] if check.timeline and not check.successor else []
            else:
                checked.append(check.source)
                findings += self._of_source(check, own_breaks)
            findings += loosened_terms(check)
        if not checked and not any(finding.severity == "error" for finding in findings):
            raise InputError(self._why_nothing())

        by_table: dict[str, list[BoundSource]] = {}
        for source in checked:
            for name in self._names(source):
                by_table.setdefault(name, []).append(source)
        findings += unverified_statements(self.schemas, self.earlier.schemas, by_table)
        findings += left_out_files(self.schemas, self.earlier.schemas, by_table)
        if self.inputs.data:
            from seawall.producers.check.fixture_gates import judge_fixtures

            findings += judge_fixtures(self.sources, self.schemas, self.now)
        findings, bypasses = with_bypasses(findings, self.sources.values(), self.head, self.now)
        findings += self._behind(findings)
        findings.sort(key=lambda finding: (SEVERITIES.index(finding.severity), finding.place))
        return CheckReport(
            checked_at=self.now,
            checked_sources=tuple(source.source_id for source in checked),
            findings=tuple(dict.fromkeys(findings)),
            bypasses=bypasses,
            against=self.inputs.against,
            origin=_origin(self.head.revision if self.head else None),
        )

    def _work_tree_sources(self, folder: Path) -> dict[str, BoundSource]:
        loaded = load_paths([folder] if folder.exists() else [])
        sources = bind(loaded.definitions, None, loaded.problems)
        raise_errors(loaded.problems)
        if not any(source.contracts for source in (*sources.values(), *self.published_sources.values())):
            cause = "holds no contracts" if folder.exists() else "no such folder"
            fix = "Pass --contracts DIR, or write the first with `seawall contract infer`."
            raise InputError(f"{folder}: {cause}, so there is nothing to check against. {fix}")
        return sources

    def _misspelt_types(self) -> Iterator[Problem]:
        """A typo that the branch brings is a fault of the contract, and no change to the table."""
        known = {field.type for _, field in _live_fields(self.published_sources)}
        for path, field in _live_fields(self.sources):
            if field.type and field.type not in known and nearest_type(field.type):
                columns = ((s, column) for s in self.schemas for t in s.tables for column in t.columns)
                if not any(schema.keeps(field.type, column) for schema, column in columns):
                    yield from unknown_type(path, field)

    def _source_checks(self) -> list[SourceCheck]:
        """A contract that is new on the branch has nobody to notify, and only has to be true."""
        live = {i: source for i, source in self.published_sources.items() if source.live_contracts}
        new = {i: source for i, source in self.sources.items() if source.live_contracts and i not in live}
        checks = []
        for source_id, source in live.items():
            proposed = self.sources.get(source_id) or self._heir(source, new)
            checks.append(SourceCheck(source, proposed, self.published, self.now, self.input_flags))
        return [*checks, *(SourceCheck(s, s, None, self.now, self.input_flags) for s in new.values())]

    def _format_breaks(self) -> Iterator[Finding]:
        """What each message format's own rules find. A finding about no published source has no source id."""
        if not (self.inputs.against and self.inputs.messages):
            return
        from seawall.producers.messages.compatibility import check_history

        owners = {
            name: check for check in self._checks if check.timeline for name in self._names(check.source)
        }

        def mode_of(table: str) -> Compatibility | None:
            """As published. Without one it is `backward`, as in a schema registry."""
            check = owners.get(table.lower())
            return (check.contract.compatibility or "backward") if check else None

        for kind, paths in self.inputs.messages.items():
            for found in check_history(paths, kind, self.inputs.against, mode_of):
                if (owner := owners.get((found.source_id or "").lower())) is None:
                    yield found
                # A new optional property is additive, unless the contract itself asks for the strict rule.
                elif found.code != "json-open-object" or owner.contract.compatibility:
                    yield replace(found, source_id=owner.source.source_id)

    def _names(self, source: BoundSource) -> list[str]:
        """In lower case: those that the contract gives its table, and the one that it has now."""
        found = (match.table.name.lower() for match in self._tables.find(source))
        return [*found, *(name.name for name in names_of(source))]

    def _heir(self, source: BoundSource, new: dict[str, BoundSource]) -> BoundSource | None:
        """An ODCS contract's id is its table's name, so it changes when the table is renamed."""
        tables = [id(match.table) for match in self._tables.find(source)]
        for source_id, other in new.items():
            if tables and tables == [id(match.table) for match in self._tables.find(other)]:
                return new.pop(source_id)
        return None

    def _of_source(self, check: SourceCheck, breaks: list[Finding]) -> Iterator[Finding]:
        source = check.source
        found, earlier = self._tables.find(source), self._earlier.find(source)
        if len(found) != 1 and check.timeline and check.proposed:
            found = self._repointed(check.proposed, found, earlier) or found
        if len(found) > 1:
            message = f"{source.source_id} could be {labels(found)}"
            place = (check.successor or check.contract).place_of("source")
            yield Finding(place, "ambiguous-table", "error", message, _how_to_choose(found), source.source_id)
        elif found:
            match, before = found[0], earlier[0] if len(earlier) == 1 else None
            if before and before.table.namespace != match.table.namespace:
                match = match._replace(renamed_from=before.label)
            yield from check.of_table(match, before, breaks)
        elif check.timeline and not earlier and self._earlier.dropped_at(source):
            # The table was gone before this branch, so there is nothing left to withdraw.
            if check.successor:
                yield check.inherited(check.absence(self._tables.dropped_at(source)))
        else:
            place_of_drop = self._tables.dropped_at(source) or (NOWHERE if earlier else None)
            yield from check.of_absent_table(place_of_drop, breaks)

    def _repointed(self, proposed: BoundSource, found: list[Match], earlier: list[Match]) -> list[Match]:
        """The branch's `relation` may settle which table is meant, but not swap it for another."""
        named = self._tables.find(proposed)
        if found:
            is_same = len(earlier) != 1 or [match.label for match in named] == [earlier[0].label]
            return named if is_same and all(match in found for match in named) else []
        if self.earlier.is_whole and not earlier:
            return named
        # An input without history, such as a dump, shows a renamed table only by its new name.
        return [
            match._replace(renamed_from=earlier[0].table.name if earlier else "of the contract")
            for match in named
        ]

    def _is_about_another_input(self, source: BoundSource) -> bool:
        if self._tables.find(source) or self._tables.dropped_at(source) or self._earlier.find(source):
            return False
        kinds = {str(odcs_object(c.odcs).get("physicalType")).lower() for c in source.live_contracts}
        wanted = names_of(source)[0]
        schema = (wanted.namespace or "").rpartition(".")[2]
        namesake = any(t.name.lower() == wanted.name for s in self.schemas for t in s.tables)
        is_elsewhere = wanted.is_relation and bool(schema) and schema not in self._tables.namespaces
        absent = set() if self.inputs.migrations or self.inputs.database else _TABLE_KINDS
        absent = absent if self.inputs.messages else absent | _MESSAGE_KINDS
        needs_other_input = kinds <= absent and not self.inputs.data
        return terms_of(source).kind != "internal" or needs_other_input or (is_elsewhere and not namesake)

    def _published_faults(self) -> Iterator[Finding]:
        """The pull request that repairs a published contract has to be able to pass."""
        if self.published is None or not self.published.faults:
            return
        if not self.earlier.is_whole or _shapes(self.earlier.schemas) != _shapes(self.schemas):
            raise InputError(
                f"{self.published.faults[0]} The published contracts cannot be relied on until that is "
                "repaired, in a pull request that changes no table."
            )
        for fault in self.published.faults:
            yield Finding(
                fault.place, "published-faulty", "warning", fault.message, "This pull request repairs it."
            )

    def _behind(self, findings: list[Finding]) -> Iterator[Finding]:
        first = next((finding for finding in findings if finding.severity == "error"), None)
        if first and self.published and self.published.is_ahead():
            ref = self.published.revision.label
            message = f"{ref} has commits that this branch lacks, and what they added looks dropped here"
            yield Finding(
                Place(first.place.path), "branch-behind", "note", message, f"Merge {ref}, or rebase on it."
            )

    def _why_nothing(self) -> str:
        if not self._checks:
            return (
                "No contract is published, so nothing was checked. Drafts enforce nothing: "
                "`seawall contract review` and `publish` make one live."
            )
        source = self._checks[0].source
        guess = did_you_mean(names_of(source)[-1].name, (t.name for s in self.schemas for t in s.tables))
        return (
            f"No contract is about a table of these inputs, so nothing was checked. They have no "
            f"{source.source_id}.{guess} Check the inputs and --contracts, or add `relation: schema.table`."
        )


def _live_fields(sources: Mapping[str, BoundSource]) -> Iterator[tuple[str, Field]]:
    return (
        pair for source in sources.values() for live in source.live_contracts for pair in live.field_paths()
    )


def _origin(head: Revision | None) -> dict[str, str]:
    """From GitHub Actions or GitLab CI, else from git. Never a remote's address: it may hold a token."""
    said = os.environ.get
    number = re.match(r"refs/pull/(\d+)/", said("GITHUB_REF", ""))
    branch = said("GITHUB_HEAD_REF") or said("GITHUB_REF_NAME") or said("CI_COMMIT_REF_NAME")
    if head and not branch:
        with suppress(InputError):
            branch = head.git("branch", "--show-current").strip()
    origin = {
        "repository": said("GITHUB_REPOSITORY") or said("CI_PROJECT_PATH") or (head and head.root.name),
        "branch": branch,
        "commit": head and head.commit,
        "pull_request": number[1] if number else said("CI_MERGE_REQUEST_IID"),
    }
    return {name: value for name, value in origin.items() if value}


def _how_to_choose(rivals: Sequence[Match]) -> str:
    """A `relation` can pick only a table whose schema no rival shares. A fixture has none."""
    schemas = Counter((match.table.namespace or "").lower() for match in rivals)
    choices = [m.label for m in rivals if m.table.namespace and schemas[m.table.namespace.lower()] == 1]
    leave_out = "one of the inputs out: those in seawall.yml count as well as the flags"
    if not choices:
        return f"Leave {leave_out}."
    relations = " or ".join(f"`relation: {label}`" for label in choices)
    gates = " The gates still run on the fixture." if any(match.table.files for match in rivals) else ""
    return f"Add {relations} to its contract.{gates} Or leave {leave_out}."


def _shapes(schemas: Sequence[ProducedSchema]) -> list[object]:
    return [(t.name, [column.as_column() for column in t.columns]) for s in schemas for t in s.tables]
