"""Fixtures for end-to-end tests.

A scenario that several tests read is a module-scoped fixture over `new_project(warehouse)`. A test that
needs a database to itself takes `project`. Both run on every adapter, and have one-adapter variants.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pytest

from tests.support.project import Project
from tests.support.servers import Unavailable
from tests.support.warehouses import EmulatedSnowflake, Warehouse, create_warehouse, real_snowflake_login

ADAPTERS = ("duckdb", "postgres", "snowflake")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Keeps the tests of one module and adapter on one worker, so that a scenario is built once."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        adapter = parameters.get("warehouse") or parameters.get("project") or "any"
        item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}.{item.path.stem}.{adapter}"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup() -> Iterator[None]:
    """A fixture that lacks a server or a tool skips its test, except in CI."""
    try:
        return (yield)
    except Unavailable as missing:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(missing))


@contextmanager
def temporary_warehouse(name: str, folders: pytest.TempPathFactory) -> Iterator[Warehouse]:
    created = create_warehouse(name, folders.mktemp(name))
    yield created
    created.drop()


def warehouse_fixture(*adapters: str) -> Any:
    @pytest.fixture(scope="module", params=adapters if len(adapters) > 1 else None)
    def fixture(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Any]:
        with temporary_warehouse(getattr(request, "param", adapters[0]), tmp_path_factory) as created:
            yield created

    return fixture


def project_fixture(*adapters: str) -> Any:
    @pytest.fixture(params=adapters if len(adapters) > 1 else None)
    def fixture(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Any]:
        with temporary_warehouse(getattr(request, "param", adapters[0]), tmp_path_factory) as created:
            yield Project(tmp_path_factory.mktemp("project"), created)

    return fixture


warehouse = warehouse_fixture(*ADAPTERS)
duckdb_warehouse = warehouse_fixture("duckdb")
postgres_warehouse = warehouse_fixture("postgres")
snowflake_warehouse = warehouse_fixture("snowflake")

project = project_fixture(*ADAPTERS)
duckdb_project = project_fixture("duckdb")
postgres_project = project_fixture("postgres")
snowflake_project = project_fixture("snowflake")


@pytest.fixture
def emulator_project(request: pytest.FixtureRequest) -> Project:
    """For tests that inject faults into Snowflake, or read the statements that it received."""
    if real_snowflake_login():
        pytest.skip("faults cannot be injected into a real Snowflake account")
    created: Project = request.getfixturevalue("snowflake_project")
    assert isinstance(created.warehouse, EmulatedSnowflake)
    return created


@pytest.fixture(scope="session")
def new_project(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Project]:
    return lambda warehouse, **options: Project(tmp_path_factory.mktemp("project"), warehouse, **options)


@pytest.fixture(scope="module")
def new_warehouse(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[[str], Warehouse]]:
    """For a module with a second scenario: `new_project(new_warehouse(warehouse.name))`."""
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(temporary_warehouse(name, tmp_path_factory))
