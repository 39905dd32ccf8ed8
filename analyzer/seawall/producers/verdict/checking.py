"""`seawall check`, from the inputs to the report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain
from pathlib import Path

from seawall.contracts.binding import BoundSource, bind
from seawall.contracts.loading import load_paths
from seawall.contracts.type_names import nearest_type, unknown_type
from seawall.core.errors import InputError, Problem, raise_errors
from seawall.producers.findings import CheckReport, Finding
from seawall.producers.inputs import Inputs, read_inputs
from seawall.producers.produced import ProducedSchema
from seawall.producers.verdict.earlier import Earlier, read_earlier
from seawall.producers.verdict.judging import Branch
from seawall.producers.verdict.origin import find_origin
from seawall.producers.verdict.published import Published, head_timeline, read_published


def run_check(inputs: Inputs, now: datetime, input_flags: str, environment: Mapping[str, str]) -> CheckReport:
    folder = inputs.contracts or Path("contracts")
    if inputs.against is not None and not inputs.against.strip():
        raise InputError("--against is empty. If an environment variable gives it, check that it is set.")
    published = read_published(inputs.against, folder) if inputs.against else None
    sources = _work_tree_sources(folder, published)
    schemas = read_inputs(inputs)
    raise_errors(_misspelt_types(sources, published, schemas))
    head = head_timeline(folder)
    branch = Branch(
        sources=sources,
        schemas=schemas,
        now=now,
        published=published,
        earlier=read_earlier(inputs, published.revision) if published else Earlier(),
        head=head,
        input_flags=input_flags,
        absent_kinds=_absent_kinds(inputs),
    )
    return replace(
        branch.judge(_format_breaks(inputs, branch), _gate_findings(inputs, branch, environment)),
        origin=find_origin(environment, head.revision if head else None),
    )


def _format_breaks(inputs: Inputs, branch: Branch) -> Iterator[Finding]:
    for kind, paths in inputs.messages.items() if inputs.against else ():
        from seawall.producers.messages.compatibility import check_history

        yield from check_history(paths, kind, inputs.against or "", branch.mode_of)


def _gate_findings(inputs: Inputs, branch: Branch, environment: Mapping[str, str]) -> Iterator[Finding]:
    if inputs.data:
        from seawall.producers.verdict.fixture_gates import judge_fixtures

        is_dated = bool(environment.get("SEAWALL_NOW", "").strip())
        yield from judge_fixtures(branch.sources, branch.schemas, branch.now, is_dated=is_dated)


def _work_tree_sources(folder: Path, published: Published | None) -> dict[str, BoundSource]:
    loaded = load_paths([folder] if folder.exists() else [])
    sources = bind(loaded.definitions, None, loaded.problems)
    raise_errors(loaded.problems)
    everything = (*sources.values(), *(published.sources.values() if published else ()))
    if not any(source.contracts for source in everything):
        raise InputError(
            f"{folder}: {'holds no contracts' if folder.exists() else 'no such folder'}, so there is nothing "
            "to check against. Pass --contracts DIR, or write the first with `seawall contract infer`."
        )
    return sources


def _misspelt_types(
    sources: Mapping[str, BoundSource], published: Published | None, schemas: Sequence[ProducedSchema]
) -> Iterator[Problem]:
    """A typo that the branch brings is a fault of the contract, and no change to the table."""
    olds = (source.live_contracts for source in (published.sources.values() if published else ()))
    known = {field.type for old in chain.from_iterable(olds) for _, field in old.field_paths()}
    for contract in chain.from_iterable(source.live_contracts for source in sources.values()):
        for path, field in contract.field_paths():
            if not field.type or field.type in known or not nearest_type(field.type):
                continue
            columns = ((s, column) for s in schemas for table in s.tables for column in table.columns)
            if not any(schema.keeps(field.type, column) for schema, column in columns):
                yield from unknown_type(path, field)


def _absent_kinds(inputs: Inputs) -> frozenset[str]:
    has_tables = inputs.migrations or inputs.databases or inputs.data
    return frozenset(
        [
            *(() if has_tables else ("table", "view")),
            *(() if inputs.messages or inputs.data else ("topic", "message", "event", "stream", "file")),
        ]
    )
