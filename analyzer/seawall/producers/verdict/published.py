"""The contracts at a git ref, which a pull request cannot edit."""

from dataclasses import dataclass
from pathlib import Path

from seawall.contracts.binding import BoundSource, bind
from seawall.contracts.git_history import Revision, load_files
from seawall.core.errors import InputError, Problem
from seawall.producers.verdict.timeline import Timeline
from seawall.yaml.reading import SUFFIXES


@dataclass(frozen=True)
class Published:
    sources: dict[str, BoundSource]
    timeline: Timeline
    faults: list[Problem]

    @property
    def revision(self) -> Revision:
        return self.timeline.revision

    def is_ahead(self) -> bool:
        """Whether the ref has commits that the checked-out branch lacks."""
        try:
            return bool(self.revision.git("rev-list", "-1", self.revision.commit, "^HEAD").strip())
        except InputError:
            return False


def read_published(ref: str, folder: Path) -> Published:
    revision, paths = Revision.find(ref, folder), [folder]
    if revision.is_shallow():
        raise InputError(
            f"{revision.root}: this clone is shallow, and --against needs the history of {ref}. "
            "Run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
        )
    files = revision.files(paths)
    if not files and (former := _former_files(revision)):
        files, paths = revision.files(former), former
    loaded = load_files(files)
    sources = bind(loaded.definitions, None, loaded.problems)
    faults = sorted(problem for problem in loaded.problems if problem.severity == "error")
    return Published(sources, Timeline(revision, paths), faults)


def head_timeline(folder: Path) -> Timeline | None:
    """None outside a git repository, and before its first commit."""
    try:
        return Timeline(Revision.find("HEAD", folder), [folder])
    except InputError:
        return None


def _former_files(revision: Revision) -> list[Path]:
    """Contracts that the branch has removed from any folder, so that moving the folder hides nothing."""
    names = revision.git("diff", "--name-only", "--no-renames", "--diff-filter=D", "-z", revision.commit)
    paths = [revision.root / name for name in names.split("\0") if name.lower().endswith(SUFFIXES)]
    return [p for p in paths if any(d.is_contract for d in load_files(revision.files([p])).definitions)]
