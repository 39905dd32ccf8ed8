import os
import subprocess
import sys

from seawall.core.files import write_files

KILLED_BEFORE_THE_MOVE = """
import os, sys
from pathlib import Path
from seawall.core.files import write_files

Path.replace = lambda *_: os._exit(9)
write_files({Path(sys.argv[1]): "new"}, *map(Path, sys.argv[2:]))
"""


def write_and_die(*paths):
    assert subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_MOVE, *paths]).returncode == 9


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_killed_write_leaves_its_draft_only_in_the_folder_for_drafts(tmp_path):
    file, drafts = tmp_path / "macros" / "a.sql", tmp_path / "target"
    write_files({file: "old"}, drafts)
    write_and_die(file, drafts)
    assert (contents(file.parent), list(contents(drafts).values())) == ({"a.sql": "old"}, ["new"])


def test_a_later_write_removes_an_abandoned_draft_but_not_one_in_use(tmp_path):
    write_and_die(tmp_path / "a.sql")
    (draft,) = tmp_path.iterdir()
    write_files({tmp_path / "a.sql": "later"})
    assert draft.exists()
    os.utime(draft, (0, 0))
    write_files({tmp_path / "a.sql": "last"})
    assert contents(tmp_path) == {"a.sql": "last"}


def test_an_unusable_folder_for_drafts_stops_no_write(tmp_path):
    (tmp_path / "target").write_text("a file")
    write_files({tmp_path / "a.sql": "new"}, tmp_path / "target")
    assert contents(tmp_path) == {"a.sql": "new", "target": "a file"}
