import pytest

from kfleet.dashboard.server import serving
from tests.unit.dashboard.synthetic import Synthetic


@pytest.fixture
def cluster():
    return Synthetic()


@pytest.fixture
async def address(cluster):
    async with serving(cluster.board, cluster) as served:
        yield served
