"""Every rule over a set of files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from seawall.contracts.binding import BoundSource, bind
from seawall.contracts.lint.contract_rules import contract_problems
from seawall.contracts.lint.deployment import Deployment
from seawall.contracts.lint.gate_settings import gate_setting_problems
from seawall.contracts.lint.registry_rules import source_problems, tier_inflation
from seawall.contracts.loading import Loaded, load_paths, yaml_files
from seawall.core.definitions import Definition
from seawall.core.errors import InputError
from seawall.core.problems import Place, Problem

_NAMES_A_SECOND_PLACE = ("conflict", "duplicate-contract", "duplicate-source")


@dataclass
class LintResult:
    problems: list[Problem] = field(default_factory=list)
    files: set[str] = field(default_factory=set)
    contract_count: int = 0
    definitions: list[Definition] = field(default_factory=list)


def lint_workspace(
    loaded: Loaded,
    sources: Mapping[str, BoundSource],
    today: date,
    deployment: Deployment,
    only: set[str] | None = None,
) -> LintResult:
    """`only` names the files to report on. The others still count towards each source's entry."""
    files = _files_of(loaded) if only is None else only
    # As an error of the loader, it would stop every command.
    problems = [p._replace(severity="error") if p.code == "unquoted-version" else p for p in loaded.problems]
    registries = {id(d): source.registry for source in sources.values() for d in source.definitions}
    contracts = [d for d in loaded.definitions if _is_meant_as_contract(d) and d.place.path in files]
    for contract in contracts:
        problems += contract_problems(contract, registries.get(id(contract), contract.registry), today)
    for source in sources.values():
        problems += [*source_problems(source), *gate_setting_problems(source, deployment)]
    if files >= {definition.place.path for definition in loaded.definitions}:
        problems += tier_inflation(sources.values())
    reported = (problem for problem in problems if only is None or _concerns(problem, files))
    definitions = [definition for definition in loaded.definitions if definition.place.path in files]
    return LintResult(sorted(set(reported)), files, len(contracts), definitions)


def lint_paths(
    paths: Sequence[Path],
    loaded: Loaded,
    sources: Mapping[str, BoundSource],
    today: date,
    deployment: Deployment,
) -> LintResult:
    """Files of the workspace are linted as part of it, and any others among themselves."""
    known = {Path(os.path.realpath(name)): name for name in _files_of(loaded)}
    inside: set[str] = set()
    outside: list[Path] = []
    for path in paths:
        real = Path(os.path.realpath(path))
        if real in known:
            inside.add(known[real])
        elif path.is_dir() and (names := {name for file, name in known.items() if real in file.parents}):
            inside |= names
        elif files := list(yaml_files(path)):
            outside += files
        else:
            raise InputError(
                f"{path}: holds no .yml, .yaml or .json file, so nothing was linted. Check the path."
            )
    result = lint_workspace(loaded, sources, today, deployment, inside) if inside else LintResult()
    if outside:
        others = _lint_alone(outside, sources, today, deployment)
        result.problems = sorted({*result.problems, *others.problems})
        result.definitions += others.definitions
        result.files |= others.files
        result.contract_count += others.contract_count
    return result


def _lint_alone(
    files: list[Path], registry: Mapping[str, BoundSource], today: date, deployment: Deployment
) -> LintResult:
    loaded = load_paths(files)
    sources = bind(loaded.definitions, None, loaded.problems)
    for source in sources.values():
        if entry := registry.get(source.source_id):
            borrowed = {name: value for name, value in entry.registry.items() if name not in source.registry}
            borrowed.pop("slo_tier", None)
            source.definitions.append(Definition(spelling="dbt", source=source.source_id, registry=borrowed))
    with_content = {d.place.path for d in loaded.definitions} | {p.place.path for p in loaded.problems}
    with_content |= {source.table.place.path for source in loaded.dbt_sources}
    for name in set(loaded.files) - with_content:
        problem = Problem(
            Place(name), "empty-file", "holds no contract or entry", "Fill it in, or remove it."
        )
        loaded.problems.append(problem._replace(severity="warning") if with_content else problem)
    return lint_workspace(loaded, sources, today, deployment)


def _files_of(loaded: Loaded) -> set[str]:
    return {*loaded.files, *(problem.place.path for problem in loaded.problems)}


def _is_meant_as_contract(definition: Definition) -> bool:
    """One whose version is missing or faulty still has its other faults listed."""
    return definition.is_contract or bool(definition.fields)


def _concerns(problem: Problem, files: set[str]) -> bool:
    if (
        problem.code in _NAMES_A_SECOND_PLACE
        and problem.message.rpartition(" at ")[2].rsplit(":", 2)[0] in files
    ):
        return True
    return problem.place.path in files
