"""Since when the contracts on a branch have said something."""

from collections.abc import Callable, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from seawall.contracts.binding import BoundSource, bind
from seawall.contracts.definitions import Definition
from seawall.contracts.git_history import PastFile, Revision, load_files
from seawall.core.errors import InputError


class Arrival(NamedTuple):
    at: datetime
    depth: int
    """How many commits of the contracts came after it."""
    is_cut_off: bool = False
    """A shallow clone ends here, so it may be older."""


class _Commit(NamedTuple):
    sha: str
    at: datetime
    parents: list[str]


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
            first = None
            for depth, commit in enumerate(self._log(tip)):
                source = self._sources_at(commit.sha).get(source_id)
                if source is None or not holds(source):
                    break
                first = commit
                arrival = Arrival(commit.at, depth, not commit.parents and self.revision.is_shallow())
            if not (enters_merges and first and len(first.parents) > 1):
                return arrival
            tip = first.parents[1]

    def too_shallow(self, what: str) -> InputError:
        return InputError(
            f"{self.revision.root}: this clone is shallow, and does not reach back to {what}. "
            "Run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
        )

    def _log(self, tip: str) -> list[_Commit]:
        if tip not in self._logs:
            arguments = ("rev-list", "--first-parent", "--timestamp", tip)
            rows = [line.split() for line in self.revision.git(*arguments, paths=self.paths).splitlines()]
            # Asked for along with the paths, the parents would be rewritten to skip other commits.
            self._logs[tip] = [_Commit(sha, _utc(int(seconds)), []) for seconds, sha in rows]
            families = self.revision.git("rev-list", "--first-parent", "--parents", tip).splitlines()
            parents = {sha: rest for sha, *rest in map(str.split, families)}
            for commit in self._logs[tip]:
                commit.parents.extend(parents[commit.sha])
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


def _utc(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, timezone.utc).replace(tzinfo=None)
