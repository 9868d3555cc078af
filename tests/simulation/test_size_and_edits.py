"""A job stops although its Workload cannot grow, and an edit before its start is not lost."""

import pytest

from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import key_of, uid_of
from dispatcher.controller import executor
from dispatcher.jobframework.job import sync
from dispatcher.kube.errors import ApiError
from tests.simulation.faults import FAULTS
from tests.simulation.manifests import NAMESPACE
from tests.simulation.runner import play
from tests.simulation.scenario import Fault, JobPlan, Scenario

SEEDS = range(4)
DELETION = Fault("delete_job", "at once", {"cascade": "Background", "again_in": None})
PREEMPTION = Fault("preempt", "at once", {"where": "winner", "seconds": 10})


def fill_workload(world, job, where):
    """From now on etcd refuses every write that makes this Workload larger than it is."""
    cluster = world.cluster(where, job)
    [workload] = cluster.all(WORKLOAD)
    padding = {"metadata": {"annotations": {"padding": "<" * 180_000}}}
    full, store = cluster.patch(WORKLOAD, *key_of(workload), padding), cluster._store

    def store_within_limit(kind, key, old, new):
        if new and uid_of(new) == uid_of(full) and len(repr(new)) > len(repr(full)):
            if cluster.writer == "garbage collector":
                return old  # The model's collector expects no error, and tries again later.
            raise ApiError(500, "", "etcdserver: request is too large")
        return store(kind, key, old, new)

    cluster._store = store_within_limit


def edit_before_start(world, job):
    stored = world.manager.get(JOB, NAMESPACE, job.name)
    assert stored["spec"]["suspend"]
    template = {"metadata": {"labels": {"edited": "yes"}}}
    world.manager.patch(JOB, *key_of(stored), {"spec": {"template": template}})


@pytest.mark.parametrize(("where", "stop"), [("manager", DELETION), ("winner", PREEMPTION)])
def test_a_job_stops_although_its_workload_cannot_grow(monkeypatch, where, stop):
    monkeypatch.setitem(FAULTS, "fill_workload", fill_workload)
    faults = Fault("fill_workload", "pod started", {"where": where}, delay=3), stop
    scenario = Scenario((JobPlan(seconds=30),), faults=faults)

    def first_pod_is_stopped(seed):
        world, failure = play(seed, scenario)
        [job] = world.referee.jobs.values()
        return failure is None and job.runs[0].pods[0].deleting

    assert all(map(first_pod_is_stopped, SEEDS))
    monkeypatch.setattr(executor, "make_room", lambda *_: [])
    assert not first_pod_is_stopped(0)


@pytest.mark.parametrize("moment", ["reserved", "copy admitted", "placed"])
def test_the_run_that_ends_a_job_has_every_edit_from_before_its_start(monkeypatch, moment):
    monkeypatch.setitem(FAULTS, "edit_before_start", edit_before_start)
    scenario = Scenario((JobPlan(seconds=20),), faults=(Fault("edit_before_start", moment),))

    def ends_as_edited(seed):
        world, failure = play(seed, scenario)
        [job] = world.referee.jobs.values()
        return failure is None and "edited" in job.runs[-1].pods[-1].labels

    assert all(map(ends_as_edited, SEEDS))
    monkeypatch.setattr(sync, "is_edited", lambda *_: False)
    assert not ends_as_edited(0)
