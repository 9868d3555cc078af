"""What end-to-end tests import. The fixtures are described in `tests/e2e/conftest.py`."""

from kfleet.sandbox.manifests import GPU, build, build_cluster_queue, build_job, resource_groups
from kfleet.sandbox.waiting import eventually, together
from tests.e2e.support.helpers import REPOSITORY, consistently, reference, run_kfleet

__all__ = [
    "GPU",
    "REPOSITORY",
    "build",
    "build_cluster_queue",
    "build_job",
    "consistently",
    "eventually",
    "reference",
    "resource_groups",
    "run_kfleet",
    "together",
]
