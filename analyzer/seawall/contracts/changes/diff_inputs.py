"""The two sides of a diff: two paths, or the work tree and a git ref."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from seawall.contracts.binding import bind
from seawall.contracts.changes.evolution import History
from seawall.contracts.dbt_project import CONTRACTS_FOLDER, DbtProject
from seawall.contracts.git_history import PastFile, Revision, load_files
from seawall.contracts.loading import Loaded, load_paths
from seawall.core.definitions import Definition
from seawall.core.errors import InputError
from seawall.core.problems import Problem, raise_errors


@dataclass(frozen=True)
class Sides:
    olds: list[Definition]
    news: list[Definition]
    history: History = tuple
    past_faults: Sequence[Problem] = ()
    """Errors at the ref. They cannot be mended there, so they must not stop the change that mends them."""


def between_paths(old: Path, new: Path) -> Sides:
    olds, news = _contracts(load_paths([old])), _contracts(load_paths([new]))
    for path, contracts in ((old, olds), (new, news)):
        if not contracts and not (path.is_dir() and (olds or news)):
            raise InputError(
                f"{path}: holds no contract, so there is nothing to compare. A contract has a version."
            )
    if old.is_file() and new.is_file() and len(olds) == len(news) == 1:
        olds = [replace(olds[0], source=news[0].source)]
    return Sides(olds, news)


def against_ref(ref: str, path: Path | None, project: DbtProject | None) -> Sides:
    """With no `path`, a project's contracts in dbt `meta` count too."""
    folder = path or (project.root if project else Path()) / CONTRACTS_FOLDER
    revision = Revision.find(ref, folder)
    dbt_folders = project.folders("model-paths", "models") if project and not path else []
    now = load_paths([folder] if folder.exists() else [])
    if project and dbt_folders:
        roots = [dbt_folder.resolve() for dbt_folder in dbt_folders]
        in_dbt = (source.definition for source in project.load().dbt_sources)
        now.definitions += [d for d in in_dbt if any(map(Path(d.place.path).resolve().is_relative_to, roots))]
    then = load_files(revision.files([folder]))
    raise_errors(problem for problem in then.problems if problem.code == "unreadable")
    olds = [*then.definitions, *_in_dbt_meta(revision.files(dbt_folders))]
    news = _contracts(now)
    if not news and not any(old.is_contract for old in olds):
        raise InputError(
            f"{folder}: holds no contract, now or at {ref}, so there is nothing to compare. Check the path."
        )

    @cache
    def history() -> list[Definition]:
        in_dbt = _in_dbt_meta(revision.earlier_files(dbt_folders)) if dbt_folders else []
        return [*load_files(list(revision.earlier_files([folder]))).definitions, *in_dbt]

    return Sides(olds, news, history, [problem for problem in then.problems if problem.severity == "error"])


def _contracts(loaded: Loaded) -> list[Definition]:
    clashes: list[Problem] = []
    bind(loaded.definitions, None, clashes)
    raise_errors([*loaded.problems, *(clash for clash in clashes if clash.code == "duplicate-contract")])
    return [definition for definition in loaded.definitions if definition.is_contract]


def _in_dbt_meta(files: Iterable[PastFile]) -> list[Definition]:
    loaded = load_files([file for file in files if b"contract_version" in file.content.replace(b"\0", b"")])
    return [source.definition for source in loaded.dbt_sources]
