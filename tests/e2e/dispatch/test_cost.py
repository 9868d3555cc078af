"""What a job costs the API servers, which does not depend on the machine."""

from collections import Counter

from dispatcher.api.objects import finalizers_of
from dispatcher.api.workloads import is_finished
from kfleet.sandbox.fleet import MANAGER, WORKERS
from tests.bench.support.meters import api_writes
from tests.e2e.dispatch.steps import nothing_left
from tests.e2e.support import together

JOBS = 6
# These follow the clock, not the jobs.
PERIODIC = ("leases", "clusterqueues", "localqueues", "multikueueclusters", "admissionchecks")


async def test_a_job_takes_few_writes_even_if_every_worker_gets_a_copy(fleet, queues, jobs):
    await queues.dispatching(dict.fromkeys(WORKERS, JOBS))
    names = [f"job-{number}" for number in range(JOBS)]
    before = await api_writes(fleet.members)

    await together(*map(jobs.submit, names))
    for name in names:
        workload = await jobs.wait_workload(name, lambda w: is_finished(w) and not finalizers_of(w))
    await nothing_left(fleet, jobs.namespace)

    writes = await api_writes(fleet.members) - before
    each = Counter()
    for (cluster, verb, resource, code), count in writes.items():
        if not resource.startswith(PERIODIC):
            each[cluster == MANAGER, verb, resource, code < "300"] += count / JOBS
    assert each.total() <= 40, each
    # The reservation with the nominations, the winner, and the end.
    assert each[True, "PATCH", "workloads/status", True] < 3.5, each
    # No dry run comes before the one create.
    assert round(each[False, "POST", "jobs", True], 3) == 1, each
    assert "managedFields" not in workload["metadata"]
    assert all(map(jobs.ran_once, names))
