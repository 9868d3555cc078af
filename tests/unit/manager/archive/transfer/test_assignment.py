"""A worker's pod reaches only the files of a job that the manager has placed there now."""

import pytest

from dispatcher.api import keys
from dispatcher.api.objects import clone, editable
from dispatcher.api.placement import write_placement
from dispatcher.jobframework.files.sidecar import add_sidecars
from manager.archive.transfer.assignment import find_assignment, is_unwanted
from tests.simulation import manifests
from tests.unit.multicluster.test_files import FileFleet

KINDS = (manifests.BATCH_JOB,)


@pytest.fixture
def fleet(monkeypatch):
    def queued_job(plan):
        job = plain(plan, {keys.OUTPUTS: "results", keys.UPLOAD: "a" * 64})
        add_sidecars(manifests.BATCH_JOB, job, "kfleet", ())
        return job

    plain = manifests.queued_job
    monkeypatch.setattr(manifests, "queued_job", queued_job)
    made = FileFleet()
    made.start_on("w1")
    made.pod = editable(made.job_on("w1")["spec"]["template"])
    made.pod["metadata"] |= {"namespace": made.key[0], "name": "a-1"}
    return made


def assignment(fleet, worker="w1", **metadata):
    pod = clone(fleet.pod)
    for field, value in metadata.items():
        own = pod["metadata"][field]
        pod["metadata"][field] = own | value if isinstance(value, dict) else value
    fleet.refresh()
    return find_assignment(fleet.view.manager, KINDS, worker, pod)


def test_the_plan_is_the_managers_whatever_the_pod_says(fleet):
    forged = fleet.pod["metadata"]["annotations"][keys.FILES].replace("a" * 64, "b" * 64)
    found = assignment(fleet, annotations={keys.FILES: forged})
    assert (found.plan.upload, found.task) == ("a" * 64, "")
    assert found.is_current(fleet.view.manager)


@pytest.mark.parametrize(
    "claim",
    [
        {"worker": "w2"},
        {"namespace": "other"},
        {"labels": {keys.ATTEMPT: "2"}},
        {"labels": {keys.WORKLOAD_UID: "another"}},
        {"annotations": {keys.FILES: "{}"}},
    ],
)
def test_a_pod_that_claims_what_is_not_placed_there_gets_nothing(fleet, claim):
    assert assignment(fleet, **claim) is None


def test_an_attempt_that_was_abandoned_may_store_nothing_more(fleet):
    found = assignment(fleet)
    assert not is_unwanted(fleet.view.manager, KINDS, fleet.pod)

    workload, placement = clone(fleet.workload), fleet.placement
    placement.attempt += 1
    write_placement(workload, placement, fleet.now)
    fleet.set_status(workload["status"])

    assert assignment(fleet) is None
    assert not found.is_current(fleet.view.manager)
    assert is_unwanted(fleet.view.manager, KINDS, fleet.pod)
