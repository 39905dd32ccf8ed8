"""Saves a page's example of a file, and gives it to the code that would read it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from seawall.alerts.config import load_config
from seawall.producers.inputs import load_inputs
from tests.docs.pages import Block
from tests.docs.parsing import parse
from tests.support.checkout import ROOT

if TYPE_CHECKING:
    from tests.docs.reader import Reader

DBT_FILES = ("models/", "dbt_project.yml", "packages.yml", "profiles.yml")


def save(block: Block, folder: Path) -> Path:
    path, text = folder / block.file, block.text
    if path.name == "dbt_project.yml" and path.exists():
        text = yaml.safe_dump(_merged(yaml.safe_load(path.read_text()), yaml.safe_load(text)))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def check_file(path: Path, reader: "Reader") -> None:
    name = path.relative_to(reader.path).as_posix()
    if name.startswith(("contracts/", "models/sources/")):
        problems = reader.execute("seawall contract lint --format json").json()
        assert not problems, problems
    elif name == "seawall.yml":
        assert set(_read(path)) <= {"alerts", "check"}
        load_config(path, reader.path)
        load_inputs(path, set())
    elif name.startswith(".github/workflows/"):
        steps = [step for job in _read(path)["jobs"].values() for step in job["steps"]]
        for step in steps:
            parse(step.get("run", ""))
            if "/seawall@" in step.get("uses", ""):
                assert set(step.get("with", {})) <= set(_read(ROOT / "action.yml")["inputs"])
    elif name == ".pre-commit-config.yaml":
        entries = {hook["id"]: hook["entry"] for hook in _read(ROOT / ".pre-commit-hooks.yaml")}
        for hook in _read(path)["repos"][0]["hooks"]:
            parse(" ".join([entries[hook["id"]], *hook.get("args", [])]))
    elif not name.startswith(DBT_FILES):
        # dbt's files are built together, by a test of their own. The page itself must use any other.
        reader.unread.add(name)


def _read(path: Path) -> Any:
    return yaml.safe_load(path.read_text())


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new
