"""One recorded DuckDB file, of which each test gets a fresh copy."""

import shutil

import pytest


def keep_pristine(project):
    shutil.copy(project.warehouse.profile_output()["path"], project.path / "pristine")
    return project


def pristine_fixture():
    """For a module whose fixture `recorded` returns `keep_pristine(project)`."""

    @pytest.fixture
    def fixture(recorded):
        shutil.copy(recorded.path / "pristine", recorded.warehouse.profile_output()["path"])
        return recorded

    return fixture
