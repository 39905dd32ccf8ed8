import pytest

from tests.web.server.morning import copy_of_morning


@pytest.fixture(scope="module")
def morning(tmp_path_factory):
    return copy_of_morning(tmp_path_factory)
