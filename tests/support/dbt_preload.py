"""Imported once by the fork server, so that no dbt process has to repeat this work."""

import gc
import importlib
from contextlib import suppress

from tests.support.dbt_warm_up import warm_up

MODULES = (
    "tests.support.dbt_process",
    "dbt.cli.main",
    "dbt.task.build",
    "dbt.task.list",
    "dbt.task.retry",
    "dbt.task.run_operation",
    "dbt.adapters.duckdb",
    "dbt.adapters.postgres",
    "dbt.adapters.snowflake",
    # Each fork runs the top of the main script again, and in a test run that imports pytest.
    "pytest",
)

for module in MODULES:
    with suppress(ModuleNotFoundError):
        importlib.import_module(module)

warm_up()

# Keeps each fork's collector from walking, and so copying, all that was imported.
gc.freeze()
