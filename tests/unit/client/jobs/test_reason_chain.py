"""Codes get from a worker's scheduler and the placement reconciler to `why`, in stored objects."""

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import remove_condition
from dispatcher.api.objects import clone, key_of
from dispatcher.api.reasons import Code, set_pending_reason
from dispatcher.api.reasons.codes import _STOCK_MESSAGES
from kfleet.client.jobs.summary import summarize
from kfleet.client.jobs.why.explain import Evidence, explain
from tests.reference import REPOSITORY
from tests.unit.multicluster.fleet import Fleet
from tests.unit.multicluster.rejection.support import TryingFleet, unschedulable


def why(fleet):
    job = fleet.manager.get(kinds.JOB, fleet.key[0], "a")
    workload = clone(fleet.workload)
    # This fleet has no job controller, which would do this when it releases the quota.
    remove_condition(workload, "Admitted")
    return explain(Evidence(summarize(job, workload)), fleet.now)


def test_a_workers_reason_and_the_managers_own_become_advice():
    fleet = Fleet(workers=("w1", "w2"))
    fleet.mark("w2", {keys.CORDON: "fire"})
    fleet.after()
    [remote] = map(clone, fleet.workers["w1"].all(kinds.WORKLOAD))
    set_pending_reason(remote, "Pending", Code.NO_FLAVOR_OFFERS(resources="tpu"), fleet.now)
    fleet.set_status(remote["status"], fleet.workers["w1"], key_of(remote))
    fleet.after()

    answer = why(fleet)
    assert answer.workers == {"w1": "no flavor offers tpu", "w2": "cordoned: fire"}
    assert answer.advice == [
        "Leave out the request for tpu, or use a queue that has it.",
        "Wait for the cordoned workers to be opened again.",
    ]


def test_a_job_with_no_open_worker_is_said_to_need_one():
    fleet = Fleet(workers=("w1",))
    fleet.mark("w1", {keys.CORDON: "fire"})
    assert fleet.after() == []
    answer = why(fleet)
    assert "needs a worker to admit it" in answer.headline
    assert answer.advice == ["Wait for the cordoned workers to be opened again."]


def test_a_rejection_keeps_its_code_until_the_job_is_parked():
    fleet = TryingFleet(workers=("w1", "w2"))
    fleet.set_quota("w2", "500m")
    fleet.start_with("w1", unschedulable())
    fleet.leaves_after()
    fleet.queue_again()

    answer = why(fleet)
    assert answer.details == ["It holds no quota, and is tried again in 60s."]
    assert [line.partition(",")[0] for line in answer.advice] == [
        "Ask for less per pod",
        "Ask for no more than one worker offers",
    ]


def test_every_code_is_produced_or_recognized_somewhere():
    sources = [*(REPOSITORY / "dispatcher").rglob("*.py"), *(REPOSITORY / "kfleet").rglob("*.py")]
    text = "".join(path.read_text() for path in sources if path.parent.name != "reasons")
    unused = [code for code in Code if f"Code.{code.name}" not in text]
    assert [code for code in unused if code not in _STOCK_MESSAGES] == []
