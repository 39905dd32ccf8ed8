"""The oldest DuckDB that the install allows, whose planner needs far more memory for a large statement."""

import re
import sys

from benchmarks.speed.measure import Command, measure
from tests.support.checkout import ROOT
from tests.support.project import SCRIPTS
from tests.support.servers import Unavailable
from tests.support.stories import contract, describe

OLDEST = ROOT / ".venv-oldest-duckdb"


def test_a_first_run_and_a_change_each_take_under_1_gb(duckdb_project):
    if not (OLDEST / "duckdb").exists():
        raise Unavailable("the oldest DuckDB is not installed: run `make oldest-duckdb`")
    project, env = duckdb_project, {"PYTHONPATH": str(OLDEST)}
    (allowed,) = re.findall(r'"duckdb>=([\d.]+)"', (ROOT / "pyproject.toml").read_text())
    project.warehouse.drop()
    path = project.warehouse.path

    def execute(sql):
        code = f"import duckdb as d; d.connect('{path}').execute('{sql}'); print(d.__version__)"
        assert project.run_program(sys.executable, "-c", code, env=env).succeeded().stdout == f"{allowed}.0\n"

    def peak_of_build():
        # The limit on address space only guards the machine.
        limited = ["/bin/sh", "-c", 'ulimit -v 8000000; exec "$0" build', SCRIPTS / "dbt"]
        return measure(Command(project, limited, env))[0].peak_megabytes

    execute("create schema raw; create table raw.t as select 1 as id, 2 as fee")
    gated = {"quality_gates": [{"name": "id_not_null", "mode": "block"}, {"name": "fee_accepted_values"}]}
    project.set_sources({"s.t": gated | contract("1.0", id="integer")})
    project.set_models(reader="select * from {{ seawall.source('s', 't') }}")
    assert peak_of_build() < 1000
    execute("alter table raw.t add extra date")
    assert peak_of_build() < 1000
    assert [describe(event) for event in project.events()] == ["column_add extra: auto_migrated"]
