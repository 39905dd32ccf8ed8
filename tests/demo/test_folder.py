import json
from pathlib import Path

import pytest

from seawall.core.errors import InputError
from seawall.demo.folder import RECEIPT_FILE, changed_files, claim, install


def write(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder: Path) -> dict[str, str]:
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != RECEIPT_FILE)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


@pytest.fixture
def earlier(tmp_path) -> Path:
    files = {"models/a.sql": "first", "models/old.sql": "first", "saltmarsh.duckdb": "first", "target/x": ""}
    install(write(tmp_path / "first", files), tmp_path / "demo", overwrite=False)
    return tmp_path / "demo"


@pytest.fixture
def played(tmp_path) -> Path:
    return write(
        tmp_path / "second", dict.fromkeys(["models/a.sql", "models/new.sql", "saltmarsh.duckdb"], "second")
    )


def test_an_untouched_demo_is_replaced_and_added_files_stay(earlier, played):
    write(earlier, {"models/mine.sql": "mine"})
    (earlier / "saltmarsh.duckdb").unlink()
    assert changed_files(earlier) == []

    install(played, earlier, overwrite=False)

    assert contents(earlier) == contents(played) | {"models/mine.sql": "mine"}
    assert changed_files(earlier) == []


@pytest.mark.parametrize("name", ["models/a.sql", "models/old.sql", "models/new.sql", "saltmarsh.duckdb.wal"])
def test_the_users_work_is_overwritten_only_on_request(earlier, played, name):
    before = contents(write(earlier, {name: "mine", "notes.md": "mine"}))

    with pytest.raises(InputError, match=f"overwrite your .*{name.removesuffix('.wal')}.*--force"):
        install(played, earlier, overwrite=False)
    assert contents(earlier) == before

    install(played, earlier, overwrite=True)
    assert contents(earlier) == contents(played) | {"notes.md": "mine"}


def test_a_folder_that_is_no_demo_is_refused_even_with_force(tmp_path, played):
    theirs = write(tmp_path / "theirs", {"models/a.sql": "mine"})

    with pytest.raises(InputError, match="not empty, and is not an earlier demo"):
        install(played, theirs, overwrite=True)
    assert contents(theirs) == {"models/a.sql": "mine"}


@pytest.mark.parametrize(("name", "problem"), [("file", "is a file"), ("file/demo", "cannot be used")])
def test_a_path_that_cannot_be_a_folder_is_refused(tmp_path, name, problem):
    write(tmp_path, {"file": ""})

    with pytest.raises(InputError, match=problem):
        claim(tmp_path / name)


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"files": 1}'])
def test_a_damaged_receipt_is_refused(earlier, text):
    write(earlier, {RECEIPT_FILE: text})

    with pytest.raises(InputError, match="is damaged"):
        changed_files(earlier)


def test_nothing_outside_the_folder_is_touched(earlier, played, tmp_path):
    write(tmp_path, {"notes.md": "mine"})
    write(earlier, {RECEIPT_FILE: json.dumps({"files": {"../notes.md": ""}})})

    with pytest.raises(InputError, match="leads out of"):
        install(played, earlier, overwrite=True)
    assert (tmp_path / "notes.md").read_text() == "mine"
