import pytest

import mesoforge
from tests.support.micrographs import blobs


@pytest.fixture(scope="session")
def client(service):
    with mesoforge.Client(service.url) as connected:
        yield connected


@pytest.fixture(scope="session")
def reconstruction(client):
    """One training for all of these tests."""
    return client.reconstruct(blobs((64, 64), size=2) * 200, shape=(40, 70), count=2, seed=1)
