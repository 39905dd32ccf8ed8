"""Files as they were at a git ref. The work tree is never touched."""

import io
import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from seawall.contracts.loading import Loaded
from seawall.core.errors import InputError, UnreadableFile
from seawall.core.files import MAX_FILE_BYTES, decode, shown_path
from seawall.yaml.reading import SUFFIXES

UNSHALLOW = "Run `git fetch --unshallow`, or check out with `fetch-depth: 0`."


class PastFile(NamedTuple):
    name: str
    """Such as `main:contracts/orders.yml`."""
    content: bytes

    def text(self) -> str:
        return decode(self.content, self.name).text


@dataclass(frozen=True)
class Revision:
    root: Path
    commit: str
    label: str

    @classmethod
    def find(cls, ref: str, path: Path) -> "Revision":
        """`ref` in the repository that holds `path`, which need not exist any more."""
        real = Path(os.path.realpath(path))
        folder = next(parent for parent in (real, *real.parents) if parent.is_dir())
        root = Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel").rstrip(b"\r\n")))
        try:
            commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except InputError:
            if cls(root, ref, ref).is_shallow():
                fix = f"This clone is shallow. {UNSHALLOW}"
            else:
                fix = "Check the name, or `git fetch` it. A branch that is not checked out is origin/NAME."
            raise InputError(f"{root}: git has no commit '{ref}'. {fix}") from None
        return cls(root, commit.decode().strip(), ref)

    def files(self, paths: Sequence[Path], suffixes: tuple[str, ...] = SUFFIXES) -> list[PastFile]:
        """Each path that was a file, and the files of each that was a folder, without hidden ones."""
        return self._read(self._blobs(paths, suffixes))

    def earlier_revisions(self, paths: Sequence[Path]) -> list["Revision"]:
        """The commits up to this one that changed those paths, newest first."""
        if self.is_shallow():
            raise InputError(
                f"{self.root}: this clone is shallow, so earlier versions are missing. {UNSHALLOW}"
            )
        # Only the main line: what a merged branch tried on its way was never published.
        commits = _git(self.root, "rev-list", "--first-parent", self.commit, "--", *self._relative(paths))
        return [Revision(self.root, commit, commit[:8]) for commit in commits.decode().split()]

    def earlier_files(self, paths: Sequence[Path]) -> Iterator[PastFile]:
        """Every distinct content that those files have had up to this commit, newest first."""
        seen: set[str] = set()
        for revision in self.earlier_revisions(paths):
            present = revision._blobs(paths, SUFFIXES)
            blobs = {path: blob for path, blob in present.items() if blob not in seen}
            seen.update(blobs.values())
            yield from revision._read(blobs)

    def is_shallow(self) -> bool:
        return _git(self.root, "rev-parse", "--is-shallow-repository").strip() == b"true"

    def git(self, *arguments: str, paths: Sequence[Path] = ()) -> str:
        return os.fsdecode(_git(self.root, *arguments, "--", *self._relative(paths)))

    def _relative(self, paths: Sequence[Path]) -> list[str]:
        reals = [Path(os.path.realpath(path)) for path in paths]
        if outside := [real for real in reals if not real.is_relative_to(self.root)]:
            raise InputError(
                f"{outside[0]}: is outside the git repository {self.root}. Give a path inside it."
            )
        return [real.relative_to(self.root).as_posix() for real in reals]

    def _blobs(self, paths: Sequence[Path], suffixes: tuple[str, ...]) -> dict[str, str]:
        blobs = {}
        for wanted in self._relative(paths):
            listing = os.fsdecode(_git(self.root, "ls-tree", "-r", "-l", "-z", self.commit, "--", wanted))
            for entry in filter(None, listing.split("\0")):
                details, _, path = entry.partition("\t")
                mode, _, blob, size = details.split()
                parts = PurePosixPath(path).relative_to(wanted).parts
                is_hidden = any(part.startswith(".") for part in parts)
                is_wanted = path == wanted or (path.lower().endswith(suffixes) and not is_hidden)
                if is_wanted and mode.startswith("100"):
                    if int(size) > MAX_FILE_BYTES:
                        raise InputError(
                            f"{self.label}:{path}: larger than the limit of 20 MB. Use a later ref."
                        )
                    blobs[path] = blob
        return blobs

    def _read(self, blobs: dict[str, str]) -> list[PastFile]:
        request = "".join(f"{blob}\n" for blob in blobs.values()).encode()
        stream = io.BytesIO(_git(self.root, "cat-file", "--batch", stdin=request))
        files = []
        for path in blobs:
            size = int(stream.readline().split()[2])
            files.append(PastFile(f"{self.label}:{shown_path(self.root / path)}", stream.read(size + 1)[:-1]))
        return files


def load_files(files: Sequence[PastFile]) -> Loaded:
    loaded = Loaded()
    for file in files:
        try:
            loaded.add_text(file.text(), file.name)
        except UnreadableFile as error:
            loaded.problems.append(error.problem)
    return loaded


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    command = ["git", "--literal-pathspecs", "-C", str(folder), *arguments]
    # A hook in a linked work tree inherits GIT_DIR, under which git takes any folder for the root.
    environment = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        finished = subprocess.run(command, input=stdin, env=environment, capture_output=True, check=False)
    except FileNotFoundError:
        raise InputError(
            "git is not installed, so no ref can be read. Install it, or leave out --against."
        ) from None
    if finished.returncode:
        cause = finished.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise InputError(f"{folder}: git says: {cause}. Run this in a clone, or leave out --against.")
    return finished.stdout
