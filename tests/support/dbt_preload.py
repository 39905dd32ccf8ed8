"""Imported once by the fork server, so that no dbt process has to repeat this work."""

import gc
import importlib
from contextlib import suppress

from dbt.artifacts.resources import ModelConfig, SeedConfig, SourceConfig, TestConfig
from dbt.contracts.graph.unparsed import UnparsedModelUpdate, UnparsedSourceDefinition
from dbt.contracts.project import PackageConfig, ProfileConfig, Project, ProjectFlags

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

# dbt builds and caches a JSON schema for each class that it validates, a third of a short run.
VALIDATED_FILES = (Project, ProjectFlags, PackageConfig, ProfileConfig)
VALIDATED_NODES = (UnparsedModelUpdate, UnparsedSourceDefinition)
for validated in (*VALIDATED_FILES, *VALIDATED_NODES, ModelConfig, SeedConfig, SourceConfig, TestConfig):
    validated.json_schema()

# Keeps each fork's collector from walking, and so copying, all that was imported.
gc.freeze()
