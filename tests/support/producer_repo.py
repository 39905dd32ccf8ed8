"""A producer's git repository, with a clock that tests move."""

import json
import os
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

from tests.support.running import seawall

CONTRACT = """\
source: shop.orders  # keep this comment
contract_version: "1.0.0"
owner: shop
consumers: [finance, growth]
fields:
  - {name: id, type: integer, nullable: false}
  - {name: total, type: "decimal(10,2)", nullable: true}
  - {name: fax, type: string}
  - {name: state, type: string}
"""
SCHEMA = """\
create type state as enum ('open', 'paid');
create table orders (id integer primary key, total decimal(10,2), fax varchar(40), state state, memo text);
create table scratch (id integer);
"""
INPUTS = ("--migrations", "db", "--dialect", "postgres")
DROP_FAX = "alter table orders drop column fax;"
PLANS = ("--window", "all of May", "--rollback-plan", "add it back")


class ProducerRepo:
    def __init__(self, path: Path) -> None:
        self.path, self.now = path, datetime.fromisoformat("2031-04-01T09:00:00")

    def start(self, contract=CONTRACT, schema=SCHEMA):
        """Publishes the contract on main, and goes to a branch."""
        self.git("init", "-q", "-b", "main")
        self.write("contracts/orders.yml", contract)
        self.write("db/V1__start.sql", schema)
        self.commit()
        self.git("checkout", "-q", "-b", "work")
        return self

    def environment(self, now=None, variables=None):
        clock = f"{self.now.isoformat()}Z"
        return {
            "PATH": os.environ["PATH"],
            "SEAWALL_NOW": clock,
            "GIT_CONFIG_GLOBAL": os.devnull,
            **{f"GIT_{role}_DATE": clock for role in ("AUTHOR", "COMMITTER")},
            **(variables or {}),
        }

    def git(self, *arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
        subprocess.run(command, cwd=self.path, env=self.environment(), check=True, capture_output=True)

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    @property
    def contract(self):
        return (self.path / "contracts/orders.yml").read_text()

    def edit(self, old, new):
        assert old in self.contract
        self.write("contracts/orders.yml", self.contract.replace(old, new))

    def migrate(self, sql):
        self.write(f"db/V{len(list((self.path / 'db').iterdir())) + 1}__next.sql", f"-- next\n{sql}\n")

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "step")

    def merge(self):
        """Lands the work with a merge commit, and starts the next branch."""
        self.commit()
        self.git("checkout", "-q", "main")
        self.git("merge", "-q", "--no-ff", "-m", "merge", "work")
        self.git("checkout", "-q", "-B", "work")

    def wait(self, **time):
        self.now += timedelta(**time)

    def run(self, *arguments):
        return seawall(self, *arguments)

    def do(self, verb, *arguments):
        result = self.run("contract", verb, "orders", *arguments)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def agree(self, *changes):
        self.do("announce", *changes, *PLANS)
        for consumer in ("finance", "growth"):
            self.do("sign-off", "--consumer", consumer)

    def report(self, against="main", inputs=INPUTS):
        result = self.run("check", *inputs, "--format", "json", *(("--against", against) if against else ()))
        assert result.exit_code in (0, 1), result.stderr
        report = json.loads(result.stdout)
        assert result.exit_code == any(finding["severity"] == "error" for finding in report["findings"])
        return report

    def findings(self, against="main", inputs=INPUTS):
        return [f"{f['severity']} {f['code']}" for f in self.report(against, inputs)["findings"]]

    def needs(self):
        """What the only finding still lacks."""
        (finding,) = self.report()["findings"]
        return finding["message"].partition("still needs ")[2]
