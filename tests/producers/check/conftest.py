import pytest

from tests.support.producer_repo import ProducerRepo


@pytest.fixture
def new_repo(tmp_path):
    (tmp_path / "shop").mkdir()
    return ProducerRepo(tmp_path / "shop")


@pytest.fixture
def repo(new_repo):
    return new_repo.start()
