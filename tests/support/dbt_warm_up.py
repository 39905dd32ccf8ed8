"""Does once, in the fork server, the work that is the same in every dbt process and takes over half of a run.

A run's result is the same without this.
"""

import json
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from dbt.artifacts.schemas import base
from dbt.cli.main import dbtRunner
from dbt.contracts.graph.nodes import Macro
from dbt_common.behavior_flags import BehaviorFlagRendered
from dbt_common.clients import system
from dbt_common.clients.jinja import template_cache
from dbt_common.tests import disable_test_caching, enable_test_caching
from dbt_common.utils.encoding import JSONEncoder

from tests.support import dbt_memory
from tests.support.checkout import copy_dbt_package

FILES = {
    "dbt_project.yml": "{name: warm, profile: warm, models: {+pre-hook: '{{ seawall.gate() }}'}}",
    "profiles.yml": """warm: {outputs: {
        duckdb: {type: duckdb, path: warm.duckdb},
        postgres: {type: postgres, host: 127.0.0.1, port: 1, user: u, password: "", dbname: d, schema: s},
        snowflake: {type: snowflake, account: a, host: 127.0.0.1, port: 1, user: u, database: d, schema: s}
    }}""",
    "models/sources.yml": "sources: [{name: s, tables: [{name: t, columns: [{name: c}]}]}]",
}
# The last parse is a partial one, which takes other paths. None opens a database.
TARGETS = ("snowflake", "postgres", "duckdb", "duckdb")


def write_json_at_once(path, data):
    """The same text as dbt's `json.dump`, which cannot use Python's C encoder."""
    return system.write_file(path, json.dumps(data, cls=JSONEncoder))


def warm_up():
    dbt_memory.remember_compiled_templates()
    dbt_memory.remember_where_ctes_go()
    enable_test_caching()
    base.write_json = write_json_at_once
    # Before it writes the manifest, dbt copies each macro into a class with the same fields.
    Macro.to_resource = lambda macro: macro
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
        for target in TARGETS:
            arguments = ["parse", "--warn-error", "--target", target, *places, *silent]
            manifest = dbtRunner().invoke(arguments).result
            if not manifest:
                # It is for the tests to report, and dbt repeats no warning about a file in its cache.
                disable_test_caching()
                return
            for macro in manifest.macros.values():
                if macro.package_name == "seawall" or macro.name.startswith("materialization_"):
                    template_cache.get_node_template(macro)
