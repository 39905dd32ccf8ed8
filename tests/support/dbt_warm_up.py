"""Does once, in the fork server, the work that is the same in every dbt process and takes over half of a run.

Only pure functions are remembered, by their whole input, so a run's result is the same without this.
"""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import jinja2
from dbt.adapters.contracts.connection import Credentials
from dbt.cli.main import dbtRunner
from dbt_common.behavior_flags import BehaviorFlagRendered
from dbt_common.clients.jinja import get_template

from tests.support.checkout import copy_dbt_package

FILES = {
    "dbt_project.yml": "{name: warm, profile: warm, models: {+pre-hook: '{{ seawall.gate() }}'}}",
    "profiles.yml": "warm: {target: warm, outputs: {warm: {type: duckdb, path: warm.duckdb}}}",
    "models/sources.yml": "sources: [{name: s, tables: [{name: t, columns: [{name: c}]}]}]",
}


def remember_by_source(method_name):
    method, results = getattr(jinja2.Environment, method_name), {}

    def remembering(environment, source, *more, **options):
        if more or options or not isinstance(source, str):
            return method(environment, source, *more, **options)
        key = (type(environment), source)
        if key not in results:
            results[key] = method(environment, source)
        return results[key]

    setattr(jinja2.Environment, method_name, remembering)


def warm_up():
    remember_by_source("parse")
    remember_by_source("compile")
    for credentials in Credentials.__subclasses__():
        if credentials.__module__.startswith(("dbt.adapters.postgres", "dbt.adapters.snowflake")):
            credentials.json_schema()
    # dbt reads the source of its whole call stack for this label, which only a flag's notice carries.
    BehaviorFlagRendered._default_source = staticmethod(lambda: "dbt.adapters")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, environment, clear=True):
        copy_dbt_package(Path(folder, "dbt_packages", "seawall"))
        for name, text in FILES.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        places = ["--project-dir", folder, "--profiles-dir", folder]
        silent = ["--log-level", "none", "--log-level-file", "none", "--no-send-anonymous-usage-stats"]
        # The second parse is a partial one, which takes other paths. Neither opens a database.
        for _ in range(2):
            manifest = dbtRunner().invoke(["parse", *places, *silent]).result
    # A package that does not parse is for the tests to report.
    for macro in manifest.macros.values() if manifest else ():
        if macro.package_name == "seawall" or macro.name.startswith("materialization_"):
            get_template(macro.macro_sql, {}, macro)
