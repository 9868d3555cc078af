import pytest

from dispatcher.controller.cluster import Cluster
from dispatcher.tasks import Tasks
from tests.unit.kube.server import serving


@pytest.fixture
async def server():
    async with serving() as started:
        yield started


@pytest.fixture
async def client(server):
    async with await server.connect() as connected:
        yield connected


@pytest.fixture
async def tasks(client):
    async with Tasks() as running:
        yield running


@pytest.fixture
def cluster(client):
    return Cluster(client)
