"""What end-to-end tests import. The fixtures are described in `tests/e2e/conftest.py`."""

from kfleet.sandbox.manifests import GPU, build, build_cluster_queue, build_job, resource_groups
from kfleet.sandbox.waiting import eventually, together
from tests.e2e.support.helpers import consistently, run_kfleet
from tests.reference import REPOSITORY, reference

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
