import pytest

from dispatcher.api.kinds import MULTIKUEUE_CLUSTER
from tests.e2e.placement.steps import annotate


@pytest.fixture
async def mark(fleet):
    """`await mark("cloud", {annotations}, labels={...})`, undone after the test."""
    marked = []

    async def mark(worker, annotations=(), labels=()):
        marked.append((worker, dict.fromkeys(annotations), dict.fromkeys(labels)))
        await annotate(fleet.manager, MULTIKUEUE_CLUSTER, worker, annotations, labels)

    yield mark
    for worker, annotations, labels in marked:
        await annotate(fleet.manager, MULTIKUEUE_CLUSTER, worker, annotations, labels)
