"""A reader who follows a page from top to bottom, starting in the demo.

From there `seawall init` takes the reader to a project without Seawall, `seawall check` to a copy of the
example producer, and `cd seawall-demo` back. The tutorial's reader starts in an empty folder.

| Block | What the reader does |
|---|---|
| `sh`, or lines that start with `$ ` | Runs each command. It exits 0, unless its comment says `exits N` |
| Output below a `$ ` line | Compares it. `...` stands for any text, and ids, times and spacing may differ |
| `text` | Finds it in what the demo, or an earlier command of the page, printed |
| A first line such as `# contracts/x.yml` | Saves it there and loads it. dbt_project.yml is added to |
| `sql` that names no file | Runs it in the demo's warehouse, as a producer would |

Any other block fails.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import duckdb

from tests.docs.files import check_file, save
from tests.docs.pages import Block, Command
from tests.docs.parsing import parse
from tests.support.checkout import ROOT
from tests.support.dbt_process import DbtProcess
from tests.support.demo import ENVIRONMENT, PlayedDemo
from tests.support.project import CliResult
from tests.support.running import seawall, words

# These are parsed and not run.
NOT_RUN = {
    r"^(pip|pipx|uv|make|git clone|source|\.) ": "it installs, or runs this suite or a benchmark",
    r"^export ": "it stands for the reader's own credentials",
    r"://": "it needs a server of the reader's",
    r"seawall (notify|digest .*--send)(?!.*--dry-run)": "it sends alerts, as tests/alerts does to stand-ins",
    r"seawall (serve|watch(?!.*--once))": "it runs until it is stopped",
    r"seawall demo": "the `played_demo` fixture has run it",
    r"^(open|xdg-open) |--open\b": "it starts a browser",
}
_DATABASE = "saltmarsh.duckdb"
_PLAIN_FILES = (
    _DATABASE,
    "profiles.yml",
    "models/sources/billing.yml",
    "models/staging/stg_billing__invoices.sql",
)
_ID_OR_TIME = r"\b[0-9a-f]{8}(?:[0-9a-f]{8})?\b|\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?Z?)?"
_AGE = r"\b\d+[dhms](?: \d+[hms])?\b"


def shows(shown: str, printed: str) -> bool:
    def plain(text: str) -> str:
        return re.sub(f"{_ID_OR_TIME}|{_AGE}", "#", words(text))

    pattern = ".*".join(re.escape(part.strip()) for part in plain(shown).split("..."))
    return re.fullmatch(pattern, plain(printed)) is not None


def run_sql(project: Path, sql: str) -> list[tuple]:
    with duckdb.connect(project / _DATABASE) as warehouse:
        return warehouse.execute(sql).fetchall()


class Reader:
    def __init__(self, home: Path, demo: PlayedDemo) -> None:
        self.home = home
        self.demo = demo.copy_to(home / "seawall-demo")
        self.path = self.demo
        self.printed = [demo.result.stdout, demo.result.stderr]
        self.unread: set[str] = set()

    def go_to_empty_folder(self) -> None:
        shutil.rmtree(self.demo)
        self.path = self.home

    def go_to_producer(self) -> None:
        self.path = self.home / "shop"
        if not self.path.exists():
            shutil.copytree(ROOT / "examples/producer", self.path)
            self.execute("git init -q -b main && git add -A && git commit -qm Start").succeeded()

    def go_to_plain_project(self) -> None:
        """A dbt project that has never had Seawall: the demo's billing sources, and a model over them."""
        self.path = self.home / "project"
        if not self.path.exists():
            for name in _PLAIN_FILES:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(self.demo / name, self.path / name)
            (self.path / "dbt_project.yml").write_text("name: saltmarsh\nprofile: saltmarsh\n")
            run_sql(self.path, "drop schema analytics_seawall cascade")

    def follow(self, block: Block) -> None:
        try:
            self._follow(block)
        except Exception as error:
            raise AssertionError(f"{block.place}: {error}") from error

    def _follow(self, block: Block) -> None:
        if block.commands:
            for command in block.commands:
                self._run(command)
        elif block.file:
            check_file(save(block, self.path), self)
        elif block.language == "sql":
            run_sql(self.path, block.text)
        else:
            assert block.language == "text", "nothing checks this block: see tests/docs/reader.py"
            assert any(shows(f"...{block.text}...", text) for text in self.printed), "nothing printed this"

    def _run(self, command: Command) -> None:
        if any(re.search(pattern, command.line) for pattern in NOT_RUN):
            parse(command.line)
            return
        if command.line.startswith("cd "):
            self.path = (self.home / Path(command.line[3:]).name).resolve(strict=True)
            return
        if command.line.startswith("seawall init") and self.path == self.demo:
            self.go_to_plain_project()
        elif command.line.startswith("seawall check"):
            self.go_to_producer()
        done = self.execute(command.line)
        report = f"`{command.line}` exited {done.exit_code} and printed:\n{done.stdout}{done.stderr}"
        assert done.exit_code == command.exit_code, report
        # A terminal shows messages before or after the results, and a page may leave them out.
        screens = (done.stdout, done.stdout + done.stderr, done.stderr + done.stdout)
        assert not command.output.strip() or any(shows(command.output, text) for text in screens), report
        self.printed.append(done.stdout + done.stderr)
        self.unread -= set(command.line.split())

    def execute(self, line: str) -> CliResult:
        """A plain `seawall` or `dbt` command is spared the start of a new Python."""
        program, *arguments = shlex.split(line)
        is_plain = not re.search(r"[;&|<>$*]", re.sub(r"'[^']*'", "", line))
        # `watch` forks and takes over the signals, so it gets a process of its own.
        if is_plain and program == "seawall" and "watch" not in arguments:
            return seawall(self, *arguments)
        if is_plain and program == "dbt":
            result = DbtProcess(arguments, self.path, self.environment()).wait()
            return CliResult(result.exit_code, result.output, "")
        command = ["bash", "-eo", "pipefail", "-c", line]
        done = subprocess.run(command, cwd=self.path, env=self.environment(), capture_output=True, text=True)
        return CliResult(done.returncode, done.stdout, done.stderr)

    def environment(self, now: None = None, variables: dict[str, str] | None = None) -> dict[str, str]:
        """None of the developer's variables, so that no example can find real credentials."""
        kept = {name: ENVIRONMENT[name] for name in ("PATH", "SEAWALL_NOW", "DBT_USE_COLORS")}
        git = {f"GIT_{role}_{key}": "dev" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
        git |= {f"GIT_{role}_DATE": f"{kept['SEAWALL_NOW']}Z" for role in ("AUTHOR", "COMMITTER")}
        ours = {"HOME": str(self.home), "GIT_CONFIG_SYSTEM": os.devnull, "DO_NOT_TRACK": "1"}
        return (variables or {}) | kept | git | ours | {"SEAWALL_USER": "data-oncall", "COLUMNS": "110"}
