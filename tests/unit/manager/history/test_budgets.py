"""A budget is raised to what the history has recorded."""

from functools import partial

from dispatcher.api import kinds
from kfleet.sandbox.manifests import GPU, build
from manager.archive.history.budgets import decide_recorded
from tests.unit.manager.history.support import (
    HOUR,
    NOON,
    ended,
    exited,
    new_job,
    placed,
    pod_of,
    workload_of,
)

JANUARY = "2030-01-01T00:00:00Z"


def test_a_budget_is_told_of_the_ended_pods_that_it_covers_and_has_not_counted(books):
    for namespace, worker, hours in (("vision", "cloud", 2), ("vision", "b", 1), ("c", "cloud", 4)):
        job, end = new_job(namespace=namespace), NOON + hours * HOUR
        workload = placed(workload_of(job), worker, NOON)
        books.see(ended(job, end), workload, gone=True)
        books.see_pod(exited(pod_of(job, workload, NOON), end), worker)
    running = new_job("running")
    books.see(running, placed(workload_of(running), "cloud", NOON))

    def told(now=NOON + 5 * HOUR, status=None, **scope):
        budget = build(kinds.BUDGET, "b", spec={"resources": {GPU: "9h"}, "cost": 99, **scope})
        budget["metadata"]["uid"] = "uid"
        patch = books.ask(partial(decide_recorded, budget | {"status": status or {}}, now))
        return patch and patch["status"]["recorded"]

    assert told(team="vision") == {"periodStart": JANUARY, "used": {GPU: 3, "cost": 6}}
    assert told(worker="cloud")["used"] == {GPU: 6, "cost": 18}
    assert told(NOON + 24 * HOUR, team="vision") is None
    assert told(NOON + 24 * HOUR, team="vision", period="Quarter")["used"][GPU] == 3
    counted = {"periodStart": JANUARY, "countedUntil": JANUARY, "used": {GPU: 3, "cost": 7}}
    assert told(team="vision", status=counted) is None
