"""This release opens what each release has stored, and carries on from there."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from dispatcher.api import kinds
from dispatcher.api.actions import Create, Delete, Patch
from dispatcher.api.config import Configuration
from dispatcher.api.definitions import RESOURCES
from dispatcher.api.objects import controller_of, key_of
from dispatcher.api.placement import read_placement
from dispatcher.api.reports.history import read_history
from dispatcher.api.store import ClusterView, Stored
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.job.decision import decide_job
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload.decision import decide_workload
from dispatcher.multicluster.clusters.health import Health
from dispatcher.multicluster.core.remote_objects import remotes_on
from dispatcher.multicluster.core.steps import RemoteCreate
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.fencing.fence_agent import FenceView, decide_fence
from dispatcher.multicluster.placement.reconciler import decide_placement
from dispatcher.multicluster.remote.reconciler import decide_remote
from dispatcher.server.process import Process
from manager.dispatch.settings import dispatch_settings
from tests.stored.record import KINDS, WORKER

BATCH = JOB_KINDS["batch/job"]
RELEASES = sorted(Path(__file__).parent.glob("*.json"))


def view_of(objects):
    view = ClusterView()
    for kind in KINDS:
        for obj in objects[kind.name]:
            view.store(kind).put(Stored(obj))
        view.store(kind).synced = True
    return view


class Release:
    """As a new leader finds the fleet, with nothing in its memory."""

    def __init__(self, file):
        stored = json.loads(file.read_text())
        self.now = stored["time"]
        self.manager, self.worker = view_of(stored["manager"]), view_of(stored["worker"])
        self.workloads = {controller_of(w)["name"]: w for w in self.manager.all(kinds.WORKLOAD)}
        worker = WorkerState(WORKER, Health("healthy", "Active", "", self.now), self.worker)
        cluster = SimpleNamespace(view=self.manager)
        settings = dispatch_settings(Process(cluster, Configuration(), "manager", "a-new-leader"))
        self.manager_id = settings.manager_id
        self.race = DispatchView(self.manager, settings, {WORKER: worker}, self.now)


@pytest.fixture(params=RELEASES, ids=lambda file: file.stem)
def release(request):
    return Release(request.param)


def writes_in(steps):
    return [step for step in steps if isinstance(step, Create | Delete | Patch | RemoteCreate)]


def test_the_first_release_is_kept():
    assert "0.1.0" in [file.stem for file in RELEASES]


def test_every_object_still_fits_its_model(release):
    for model in RESOURCES:
        for view in (release.manager, release.worker):
            for obj in view.all(model.api_kind):
                model.model_validate(
                    {part: obj[part] for part in ("spec", "status") if part in obj}
                )


def test_each_job_is_read_as_it_was_left(release):
    placements = {name: read_placement(each) for name, each in release.workloads.items()}
    assert not placements["waiting"].nominated
    assert list(placements["racing"].nominated) == [WORKER]
    assert read_history(release.workloads["racing"]).reasons[WORKER]
    for name in ("running", "fenced"):
        assert (placements[name].attempt, placements[name].winner.worker) == (1, WORKER)
    assert BATCH.outcome(release.manager.get(kinds.JOB, "team-a", "finished")).succeeded


def test_the_workers_objects_are_recognised(release):
    for name, has_job in (("racing", False), ("running", True), ("fenced", True)):
        key = key_of(release.workloads[name])
        [remote] = remotes_on(release.race.settings, release.race.worker(WORKER), key).values()
        assert remote.workload
        assert remote.may_be_running == has_job


def test_a_new_manager_disturbs_no_job(release):
    for name, workload in release.workloads.items():
        key = key_of(workload)
        steps = decide_placement(release.race, key, release.now)
        steps += decide_remote(release.race, WORKER, key, release.now)
        assert not writes_in(steps), name


def test_the_life_cycle_and_the_fence_disturb_no_job(release):
    for view, manager in ((release.manager, True), (release.worker, False)):
        settings = Settings(manager=manager)
        for job in view.all(kinds.JOB):
            assert not writes_in(decide_job(view, settings, BATCH, key_of(job), release.now))
        for workload in view.all(kinds.WORKLOAD):
            assert not writes_in(decide_workload(view, settings, key_of(workload), release.now))
    fence = FenceView(release.worker, (BATCH,))
    assert not writes_in(decide_fence(fence, release.manager_id, release.now))
