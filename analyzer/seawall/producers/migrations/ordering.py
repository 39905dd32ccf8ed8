"""Which files of a folder a migration tool would run on an empty database, and in which order."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from seawall.core.errors import InputError, Place, UnreadableFile
from seawall.core.files import read_file, shown_path

CODE_SUFFIXES = frozenset(
    {".java", ".kt", ".scala", ".groovy", ".go", ".py", ".rb", ".js", ".mjs", ".cjs", ".ts", ".rs", ".php"}
    | {".cs", ".exs", ".sh", ".bash", ".ps1"}
)
_SQL_SUFFIXES = frozenset({".sql", ".pgsql", ".psql", ".ddl"})
_FLYWAY = re.compile(r"([VBU])(\d+(?:[._]\d+)*)(?:__.*)?|(R)__.*")
_MISNAMED_FLYWAY = re.compile(r"[Vv]\d|r__")
_NUMBERED = re.compile(
    r"[Vv]?(\d{4}[-_]\d\d[-_]\d\d(?:[-_]\d+)*(?![^\W_])|\d+(?:\.\d+)*(?:[-_]\d+(?=[-_]))?[a-z]?(?![a-z]))|\d"
)
_DOWN = re.compile(r"(?:^|\.)(?:down|undo|rollback)(?:\.|$)", re.IGNORECASE)
_TEST_FILE = re.compile(r"(?:_test|\.test|\.spec|Test)$")
_SKIPPED_FOLDERS = ("node_modules", "__pycache__")

_Key = TypeVar("_Key", str, tuple[int, ...], tuple[Any, ...])


def _is_sql(path: Path) -> bool:
    return path.suffix.lower() in _SQL_SUFFIXES


def migration_files(path: Path) -> list[Path]:
    """Those in another language too. A file, such as a dump, is the only one."""
    if not path.is_dir():
        return [path]
    folder = migrations_root(path)
    if journal := drizzle_journal(folder):
        return _by_journal(folder, journal)
    files = _files_under(folder)
    for layout in (_flyway, _folder_each, _numbered, _by_name):
        if ordered := layout(folder, files):
            break
    if not any(map(_is_sql, ordered)):
        fix = "Give the folder that holds the .sql files, or a schema dump."
        if any(file.suffix in CODE_SUFFIXES for file in files):
            fix = "For migrations written as code, run them on a scratch database and give --database."
        raise InputError(f"{shown_path(folder)}: holds no SQL migrations. {fix}")
    return ordered


def stray_files(folder: Path) -> list[Path]:
    """SQL files that are neither run, nor undo a migration, nor come before a Flyway baseline."""
    files, run = _files_under(migrations_root(folder)), set(migration_files(folder))
    others = (path for path in files if _is_sql(path) and path not in run)
    return [path for path in others if not (_is_down(path, files) or _FLYWAY.fullmatch(path.stem))]


def migrations_root(folder: Path) -> Path:
    """People also give `prisma` or `db`, where a schema dump may lie beside the migrations."""
    inner = folder / "migrations"
    if not inner.is_dir():
        return folder
    has_its_own = any(_NUMBERED.match(path.name) for path in folder.iterdir())
    return inner if not has_its_own and any(map(_is_sql, _files_under(inner))) else folder


def drizzle_journal(folder: Path) -> dict[str, Any] | None:
    path = folder / "meta" / "_journal.json"
    if not path.is_file():
        return None
    name, fix = shown_path(path), "Mend it, or restore it from git."
    try:
        journal = json.loads(read_file(path, name).text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise UnreadableFile(Place(name, getattr(error, "lineno", 0)), "not valid JSON", fix) from None
    entries = journal.get("entries") if isinstance(journal, dict) else None
    if not isinstance(entries, list) or not all(isinstance(e, dict) and "tag" in e for e in entries):
        raise UnreadableFile(Place(name), "drizzle's journal needs `entries`, each with a `tag`", fix)
    return dict(journal)


def _by_journal(folder: Path, journal: dict[str, Any]) -> list[Path]:
    paths = [folder / f"{entry['tag']}.sql" for entry in journal["entries"]]
    if not paths:
        raise InputError(f"{shown_path(folder)}: drizzle's journal lists no migrations. Generate one first.")
    for path in paths:
        if not path.is_file():
            raise InputError(f"{shown_path(path)}: is in drizzle's journal, but missing. Commit the file.")
    return paths


def _files_under(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise UnreadableFile(Place(str(error.filename)), str(error.strerror), "Check its permissions.")

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if name[0] != "." and name not in _SKIPPED_FOLDERS]
        found += [Path(parent, name) for name in names if name[0] != "."]
    is_code = CODE_SUFFIXES.__contains__
    return sorted(p for p in found if _is_sql(p) or (is_code(p.suffix) and not _TEST_FILE.search(p.stem)))


def _flyway(folder: Path, files: list[Path]) -> list[Path]:
    if not any("__" in path.stem and _FLYWAY.fullmatch(path.stem) for path in files):
        return []
    versions: dict[str, list[tuple[tuple[int, ...], Path]]] = {"V": [], "B": [], "U": []}
    repeatable = []
    for path in files:
        name = _FLYWAY.fullmatch(path.stem)
        if name and name.group(3):
            repeatable.append(path)
        elif name:
            versions[name.group(1)].append((_flyway_version(name.group(2)), path))
        elif _is_sql(path) and _MISNAMED_FLYWAY.match(path.stem):
            raise InputError(
                f"{shown_path(path)}: Flyway would skip this file. "
                "Name it like V2__add_email.sql, with a capital letter and two underscores."
            )
    baseline = _in_order(versions["B"])[-1:]
    start = max((version for version, _ in versions["B"]), default=None)
    later = [(version, path) for version, path in versions["V"] if start is None or version > start]
    repeatable.sort(key=lambda path: path.stem.replace("_", " "))
    before, after = (
        [p for p in files if p.stem.split("__")[0] == f"{when}Migrate"] for when in ("before", "after")
    )
    return before + baseline + _in_order(later) + repeatable + after + _jvm_migrations(folder, start)


def _flyway_version(text: str) -> tuple[int, ...]:
    parts = [int(part) for part in re.split(r"[._]", text)]
    while parts and not parts[-1]:
        parts.pop()
    return tuple(parts)


def _jvm_migrations(folder: Path, baseline: tuple[int, ...] | None) -> list[Path]:
    """Maven and Gradle keep the SQL in src/main/resources, and the classes in a folder beside it.

    A class may override the version in its name, so a clash of names is no error.
    """

    def is_run(path: Path) -> bool:
        name = _FLYWAY.fullmatch(path.stem)
        if name and name.group(1) == "V":
            return baseline is None or _flyway_version(name.group(2)) > baseline
        return bool(name and name.group(3))

    for resources in folder.resolve().parents:
        if resources.name == "resources" and resources.parent.name == "main":
            package = folder.resolve().relative_to(resources)
            roots = [resources.with_name(name) / package for name in ("java", "kotlin", "scala", "groovy")]
            roots += [root.with_name(root.name + "s") for root in roots]
            found = [path for root in roots if root.is_dir() for path in _files_under(root)]
            return [Path(os.path.relpath(path)) for path in found if not _is_sql(path) and is_run(path)]
    return []


def _folder_each(folder: Path, files: list[Path]) -> list[Path]:
    """Prisma's migration.sql and Diesel's up.sql."""
    inner = [path for path in files if path.parent.parent == folder]
    if prisma := [path for path in inner if path.name.lower() == "migration.sql"]:
        # Prisma sorts names as text, and lets two start with the same time.
        return sorted(prisma, key=lambda path: path.parent.name)
    ups = [path for path in inner if path.stem.lower() == "up"]
    if all(_NUMBERED.match(path.parent.name) for path in ups):
        versions = [path.parent.name.split("_")[0].replace("-", "") for path in ups]
        # Diesel compares versions as text, but nobody means 10 to run before 2.
        width = max((len(version) for version in versions if len(version) < 8), default=0)
        if len({path.parent.name.split("_")[0] for path in ups}) > 1 or len(ups) < 3:
            return _in_order(
                (version.zfill(width), path) for version, path in zip(versions, ups, strict=True)
            )
    return sorted(ups, key=lambda path: _natural(path.parent.name))


def _numbered(folder: Path, files: list[Path]) -> list[Path]:
    """golang-migrate, goose, dbmate and sqlx, none of which looks into subfolders."""
    numbered = [
        (_natural(number.group()), path)
        for path in files
        if (number := _NUMBERED.match(path.stem)) and not _is_down(path, files)
    ]
    if at_top := [(version, path) for version, path in numbered if path.parent == folder]:
        return _in_order(at_top)
    by_folder = [((_natural(str(path.parent)), version), path) for version, path in numbered]
    return _in_order(by_folder)


def _by_name(folder: Path, files: list[Path]) -> list[Path]:
    ups = [path for path in files if _is_sql(path) and not _is_down(path, files)]
    return sorted(ups, key=lambda path: _natural(str(path.relative_to(folder))))


def _is_down(path: Path, files: list[Path]) -> bool:
    if _DOWN.search(path.stem) or path.parent.name.lower() in ("down", "rollback", "revert"):
        return True
    # `003_scale_down.sql` is a down-migration only beside `003_scale_up.sql` or `003_scale.sql`.
    stem = re.fullmatch(r"(.*)([-_])(?:down|rollback)", path.stem)
    twins = [path.with_stem(stem.group(1) + end) for end in ("", f"{stem.group(2)}up")] if stem else []
    return any(twin in files for twin in twins)


def _natural(text: str) -> tuple[Any, ...]:
    return tuple(int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", text)))


def _in_order(versions: Iterable[tuple[_Key, Path]]) -> list[Path]:
    by_version: dict[_Key, Path] = {}
    for version, path in versions:
        if (other := by_version.setdefault(version, path)) != path:
            raise InputError(
                f"{shown_path(path)}: has the same version as {shown_path(other)}, "
                "so their order is unknown. Give one of them a new version."
            )
    return [by_version[version] for version in sorted(by_version)]
