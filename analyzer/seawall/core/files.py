"""Reading text as editors save it, and writing it so that a failure never leaves half a file."""

import json
import os
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from seawall.core.errors import InputError, Place, UnreadableFile

MAX_FILE_BYTES = 20 * 1024 * 1024
_DRAFT_SECONDS = 60


class TextFile(NamedTuple):
    text: str
    """With plain line feeds and no byte order mark."""
    encoding: str = "utf-8"
    newline: str = "\n"

    def saved_as_before(self, text: str) -> bytes:
        return text.replace("\n", self.newline).encode(self.encoding)


def read_file(path: Path, shown_as: str | None = None) -> TextFile:
    name = shown_as or str(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UnreadableFile(
            Place(name), str(error.strerror), "Check the path and its permissions."
        ) from None
    return decode(content, name)


def decode(content: bytes, name: str) -> TextFile:
    if len(content) > MAX_FILE_BYTES:
        raise UnreadableFile(
            Place(name), "larger than the limit of 20 MB", "Split it, if it is the right file."
        )
    try:
        text = content.decode(encoding := json.detect_encoding(content))
    except UnicodeDecodeError as error:
        place = Place(name, error.object.count(b"\n", 0, error.start) + 1)
        raise UnreadableFile(place, f"not {error.encoding.upper()} text", "Save the file as UTF-8.") from None
    newline = "\r\n" if "\r\n" in text else "\n"
    return TextFile(text.replace("\r\n", "\n").replace("\r", "\n"), encoding, newline)


def write_files(contents: Mapping[Path, str | bytes], draft_dir: Path | None = None) -> None:
    """Every file is written out in full before any replaces its old self.

    A killed process leaves its drafts in `draft_dir`, or else beside the files, until the next write.
    """
    for folder in {draft_dir, *(path.resolve().parent for path in contents)}:
        for left in folder.glob(".seawall-*.tmp") if folder else ():
            with suppress(OSError):
                if time.time() - left.stat().st_mtime > _DRAFT_SECONDS:
                    left.unlink()
    if draft_dir:
        # It may be read-only, or on another disk, from which no file can be moved in one step.
        with suppress(InputError, OSError):
            draft_dir.mkdir(exist_ok=True)
            return _write(contents, draft_dir)
    return _write(contents, None)


def _write(contents: Mapping[Path, str | bytes], draft_dir: Path | None) -> None:
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in contents.items():
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            folder = draft_dir or target.parent
            drafts[target] = draft = folder / f".seawall-{os.getpid()}-{len(drafts)}.tmp"
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if target.exists():
                shutil.copymode(target, draft)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}), and is unchanged. "
            "Check its permissions and the free space."
        ) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def shown_path(path: Path, base: Path | None = None) -> str:
    """Relative to `base`, or to the current folder, where it lies inside it."""
    absolute, base = Path(os.path.abspath(path)), Path(os.path.abspath(base or "."))  # noqa: PTH100
    return (absolute.relative_to(base) if absolute.is_relative_to(base) else path).as_posix()
