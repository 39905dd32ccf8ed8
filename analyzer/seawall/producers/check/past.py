"""What git knows: the contracts and the inputs at a ref, and since when the contracts have said something."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from seawall.contracts.binding import BoundSource, bind
from seawall.contracts.definitions import Definition
from seawall.contracts.git_history import UNSHALLOW, PastFile, Revision, load_files
from seawall.core.errors import InputError
from seawall.producers.inputs import Inputs, read_part
from seawall.producers.produced import ProducedSchema
from seawall.yaml.reading import SUFFIXES


class Arrival(NamedTuple):
    at: datetime
    depth: int
    """How many commits of the contracts came after it."""
    is_cut_off: bool = False
    """A shallow clone ends here, so it may be older."""


_Commit = tuple[str, datetime, list[str]]
"""Its hash, its time and its parents."""


class Timeline:
    def __init__(self, revision: Revision, paths: Sequence[Path]) -> None:
        self.revision, self.paths = revision, paths
        self._logs: dict[str, list[_Commit]] = {}
        self._sources: dict[str, dict[str, BoundSource]] = {}
        self._definitions: dict[bytes, list[Definition]] = {}

    def since(
        self, source_id: str, holds: Callable[[BoundSource], bool], *, enters_merges: bool = False
    ) -> Arrival | None:
        """The first commit of the unbroken run, along first parents, in which `holds` is true of a source.

        With `enters_merges`, it is the commit on the merged branch and not the merge.
        """
        arrival, tip = None, self.revision.commit
        while True:
            merged: list[str] = []
            for depth, (sha, at, parents) in enumerate(self._log(tip)):
                source = self._sources_at(sha).get(source_id)
                if source is None or not holds(source):
                    break
                arrival, merged = Arrival(at, depth, not parents and self.revision.is_shallow()), parents[1:]
            if not (enters_merges and merged):
                return arrival
            tip = merged[0]

    def too_shallow(self, lack: str) -> InputError:
        return InputError(f"{self.revision.root}: this clone is shallow, and {lack}. {UNSHALLOW}")

    def _log(self, tip: str) -> list[_Commit]:
        if tip not in self._logs:
            # Asked for along with the paths, the parents would be rewritten to skip other commits.
            families = self.revision.git("rev-list", "--first-parent", "--parents", tip).splitlines()
            parents = {sha: rest for sha, *rest in map(str.split, families)}
            lines = self.revision.git("rev-list", "--first-parent", "--timestamp", tip, paths=self.paths)
            self._logs[tip] = [
                (sha, datetime.fromtimestamp(int(seconds), timezone.utc).replace(tzinfo=None), parents[sha])
                for seconds, sha in map(str.split, lines.splitlines())
            ]
        return self._logs[tip]

    def _sources_at(self, sha: str) -> dict[str, BoundSource]:
        if sha not in self._sources:
            files = Revision(self.revision.root, sha, sha[:8]).files(self.paths)
            self._sources[sha] = bind([d for file in files for d in self._read(file)], None, [])
        return self._sources[sha]

    def _read(self, file: PastFile) -> list[Definition]:
        if file.content not in self._definitions:
            self._definitions[file.content] = load_files([file]).definitions
        return self._definitions[file.content]


class Published(Timeline):
    """The contracts at a git ref, which a pull request cannot edit."""

    def __init__(self, ref: str, folder: Path) -> None:
        super().__init__(Revision.find(ref, folder), [folder])
        if self.revision.is_shallow():
            raise self.too_shallow(f"--against needs the history of {ref}")
        files = self.revision.files(self.paths)
        if not files and (former := _former_files(self.revision)):
            files, self.paths = self.revision.files(former), former
        loaded = load_files(files)
        self.sources = bind(loaded.definitions, None, loaded.problems)
        self.faults = sorted(problem for problem in loaded.problems if problem.severity == "error")

    def is_ahead(self) -> bool:
        """Whether the ref has commits that the checked-out branch lacks."""
        try:
            return bool(self.revision.git("rev-list", "-1", self.revision.commit, "^HEAD").strip())
        except InputError:
            return False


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


class Earlier(NamedTuple):
    schemas: Sequence[ProducedSchema] = ()
    is_whole: bool = False
    """False if an input has no past, as a database has none. Whatever it shows then counts as new."""


def read_earlier(inputs: Inputs, revision: Revision) -> Earlier:
    """What the same inputs gave at the ref, which tells a branch's own changes from those it inherited."""
    schemas, is_whole = [], not inputs.database
    with TemporaryDirectory(prefix="seawall-") as folder:
        # Each on its own, so that one which the ref lacks hides no other.
        for kind, locations in replace(inputs, database=()).parts:
            try:
                copies = [_copy(Path(location), revision, Path(folder)) for location in locations]
                schemas.append(read_part(inputs, kind, copies))
            except (InputError, OSError):
                is_whole = False
    return Earlier(schemas, is_whole)


def _copy(path: Path, revision: Revision, folder: Path) -> Path:
    def moved(original: Path) -> Path:
        return folder / revision.root.name / original.relative_to(revision.root)

    # Beside a file there may be those that it imports. A folder is copied whole, whatever the suffixes.
    real = path.resolve()
    is_dump = real.suffix.lower() == ".sql"
    siblings = revision.files([real.parent], (real.suffix.lower(),)) if real.is_file() and not is_dump else []
    for file in (*revision.files([real], ("",)), *siblings):
        original = Path(file.name.removeprefix(f"{revision.label}:")).absolute()
        if ".." not in original.parts:
            moved(original).parent.mkdir(parents=True, exist_ok=True)
            moved(original).write_bytes(file.content)
    return moved(real)
