"""Runs protoc on copies of the files, so that users need give no include paths."""

import re
import subprocess
import sys
from collections.abc import Iterator
from importlib.resources import files as package_files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet  # type: ignore[import-untyped]

from seawall.core.errors import CouldNotCheck, Place, UnreadableFile
from seawall.producers.messages.files import Files, real

_WELL_KNOWN = Path(str(package_files("grpc_tools") / "_proto"))
_TOKEN = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+|\S""", re.S)
_COPY = re.compile(r"seawall-\d+\.proto")
_ERROR = re.compile(rf"({_COPY.pattern}):(?:(\d+):(\d+):)? (?!warning)(.*)")


def compile_files(files: Files) -> tuple[list[Any], dict[str, Path]]:
    """The descriptor of every file that is needed, and the path behind each descriptor's name."""
    copier = _Copier(files)
    if not copier.paths:
        return [], {}
    with TemporaryDirectory(prefix="seawall-") as folder:
        # The list grows as imports are found.
        for path in copier.paths:
            Path(folder, copier.names[path]).write_text(copier.text(path), encoding="utf-8")
        arguments = ["-I.", "--include_imports", "--include_source_info", "-oset", *copier.names.values()]
        Path(folder, "arguments").write_text("\n".join(arguments), encoding="utf-8")
        command = [sys.executable, "-m", "grpc_tools.protoc", "@arguments"]
        finished = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        paths = {name: path for path, name in copier.names.items()}
        if finished.returncode == 0:
            return list(FileDescriptorSet.FromString(Path(folder, "set").read_bytes()).file), paths

    output = finished.stderr.decode(errors="replace")
    errors = sorted(_ERROR.findall(output), key=lambda error: not error[1])
    if not errors:
        raise CouldNotCheck(f"protoc failed: {output.strip()[-300:]}. Reinstall the `protobuf` extra.")
    name, line, column, text = errors[0]
    text = _COPY.sub(lambda found: files.shown(paths.get(found[0], Path(found[0]))), text).rstrip(".")
    fix = "Correct the definition."
    if "not defined" in text and (missing := copier.missing.get(paths[name])):
        fix = f"The import {', '.join(missing)} was not found: give the folder that holds it too."
    place = Place(files.shown(paths[name]), int(line or 0), int(column or 0))
    raise UnreadableFile(place, f"not valid Protobuf: {text}", fix)


class _Copier:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.paths: list[Path] = []
        self.names: dict[Path, str] = {}
        self.missing: dict[Path, list[str]] = {}
        self.by_file_name: dict[str, list[Path]] = {}
        for path in files.listed():
            # A vendored copy of a well-known type would clash with protoc's own.
            if not _is_well_known("/".join(path.parts[-3:])):
                self._name(path)
                self.by_file_name.setdefault(path.name, []).append(path)

    def text(self, path: Path) -> str:
        """With imports pointed at the copies, and every line where it was."""
        text = self.files.text(path)
        tokens = [token for token in _TOKEN.finditer(text) if not token[0].startswith(("//", "/*"))]
        pieces, done = [], 0
        for first, last, replacement in self._edits(path, [token[0] for token in tokens]):
            start, end = tokens[first].start(), tokens[last].end()
            if start >= done:
                pieces += [text[done:start], replacement or re.sub(r"[^\n]", " ", text[start:end])]
                done = end
        return "".join([*pieces, text[done:]])

    def _edits(self, path: Path, words: list[str]) -> Iterator[tuple[int, int, str]]:
        for at, word in enumerate(words):
            if word == "import":
                name_at = at + 1 + (words[at + 1 : at + 2] in (["public"], ["weak"], ["option"]))
                if words[name_at + 1 : name_at + 2] != [";"] or words[name_at][0] not in "\"'":
                    continue
                if _is_well_known(name := words[name_at][1:-1]):
                    continue
                if found := self._find(name, path):
                    yield name_at, name_at, f'"{self._name(found)}"'
                else:
                    self.missing.setdefault(path, []).append(name)
                    yield at, name_at + 1, ""
            # Custom options say nothing of the wire, and often come from modules that only buf downloads.
            elif word == "option" and words[at + 1 : at + 2] == ["("] and words[at - 1] in "{};":
                if end := _next_outside_brackets(words, at, ";"):
                    yield at, end, ""
            elif word == "[":
                yield from _custom_field_options(words, at)

    def _find(self, name: str, importer: Path) -> Path | None:
        parts = Path(name).parts
        known = self.by_file_name.get(Path(name).name, [])
        given = [path for path in known if path.parts[-len(parts) :] == parts and path != importer]
        around = [real(folder / name) for folder in importer.parents]
        if given:
            return next((path for path in around if path in given), given[0])
        return next((path for path in around if path != importer and self.files.exists(path)), None)

    def _name(self, path: Path) -> str:
        if path not in self.names:
            self.names[path] = f"seawall-{len(self.paths)}.proto"
            self.paths.append(path)
        return self.names[path]


def _is_well_known(name: str) -> bool:
    return name.startswith("google/protobuf/") and (_WELL_KNOWN / name).is_file()


def _custom_field_options(words: list[str], opening: int) -> Iterator[tuple[int, int, str]]:
    options, before = [], opening
    while words[before] != "]":
        if not (after := _next_outside_brackets(words, before + 1, ",]")):
            return
        options.append((before, after))
        before = after
    kept = [before for before, _ in options if words[before + 1] != "("]
    if not kept:
        yield opening, options[-1][1], ""
        return
    for before, after in options:
        if before < kept[0]:
            yield before + 1, after, ""
        elif before not in kept:
            yield before, after - 1, ""


def _next_outside_brackets(words: list[str], start: int, wanted: str) -> int | None:
    depth = 0
    for at in range(start, len(words)):
        if depth == 0 and words[at] in wanted:
            return at
        depth += (words[at] in "([{") - (words[at] in ")]}")
        if depth < 0 or (depth == 0 and words[at] == ";"):
            break
    return None
