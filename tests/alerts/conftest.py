import pytest

from seawall.alerts import transport
from tests.support.alert_servers import AlertServers


@pytest.fixture
def servers():
    with AlertServers() as started:
        yield started


@pytest.fixture(scope="module", autouse=True)
def waits():
    """The seconds that the senders would have slept."""
    asked = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transport, "wait", lambda stop, seconds: asked.append(seconds))
        yield asked
