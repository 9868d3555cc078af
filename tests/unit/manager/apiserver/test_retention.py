"""Which finished jobs stay on their workers, and for how long."""

from itertools import count

import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Delete, RequeueAfter
from dispatcher.api.config import Configuration
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import clone, name_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.multicluster.clusters.health import Health
from dispatcher.multicluster.core.remote_objects import Remote, run_labels, workload_key
from dispatcher.multicluster.core.settings import DispatchSettings, RetentionSettings
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.remote.retention import retain
from manager.dispatch.settings import keep_settings
from tests.unit.client.objects import BATCH_JOB, NOW, job, workload

KEEP = RetentionSettings(100.0, 700.0, per_worker=2)
RUN = ("uid-workload", 1)
DAY = 86_400
versions = count(1)


def put(view, kind, obj):
    obj["metadata"] = {
        "uid": name_of(obj),
        **obj["metadata"],
        "resourceVersion": str(next(versions)),
    }
    view.store(kind).put(Stored(obj))
    return obj


class Site:
    """A manager and its worker `gpu`."""

    def __init__(self, settings=KEEP):
        self.view = DispatchView(
            ClusterView(), DispatchSettings((BATCH_JOB,), "manager", keep=settings)
        )
        self.worker = WorkerState("gpu", Health("healthy", "Active", "", 0.0))

    def finish(self, name, ended="Complete"):
        own = put(self.view.manager, JOB, job(name, ended=ended, worker="gpu"))
        remote = clone(own)
        remote["metadata"]["labels"] |= self.view.settings.ownership_labels | run_labels(RUN)
        remote["metadata"]["annotations"] = {keys.WORKLOAD_NAME: workload_key(BATCH_JOB, own)[1]}
        return put(self.worker.cluster, JOB, remote)

    def steps(self, remote, copy=None, now=NOW):
        return retain(
            self.view, self.worker, ("team", "w"), RUN, Remote(copy, remote, BATCH_JOB), now
        )


@pytest.mark.parametrize(
    ("given", "succeeded", "failed"),
    [
        ({}, DAY, 7 * DAY),
        ({"keepFinishedFor": "0s"}, 0, 0),
        ({"keepFinishedFor": "720h"}, 30 * DAY, 30 * DAY),
        ({"keepFinishedFor": "0s", "keepFailedFor": "1h"}, 0, 3600),
    ],
)
def test_a_failure_is_kept_longer_unless_the_configuration_says_otherwise(given, succeeded, failed):
    settings = keep_settings(Configuration.model_validate({"kfleet": given}))
    assert settings == RetentionSettings(succeeded, failed, 1000)


@pytest.mark.parametrize(("ended", "remaining"), [("Complete", 90), ("Failed", 690)])
def test_the_copy_goes_at_once_and_the_job_when_its_time_is_up(ended, remaining):
    site = Site()
    remote, copy = site.finish("a", ended), put(site.worker.cluster, WORKLOAD, workload())

    wake, deletion = site.steps(remote, copy)

    assert (wake, deletion.kind) == (RequeueAfter(remaining), WORKLOAD)
    assert site.steps(remote, now=NOW + remaining) == []
    assert Site(RetentionSettings()).steps(remote) == []


@pytest.mark.parametrize(
    "change",
    [
        {"uid": "a later submission"},
        {"deletionTimestamp": format_time(NOW)},
        {"annotations": {keys.CLUSTER: "the worker that gave the result"}},
    ],
)
def test_a_job_is_kept_only_for_the_very_job_whose_result_it_gave(change):
    site = Site()
    remote, own = site.finish("a"), site.view.manager.get(JOB, "team", "a")
    put(site.view.manager, JOB, own | {"metadata": own["metadata"] | change})
    assert site.steps(remote) == []


def test_past_the_cap_the_oldest_goes_but_never_before_its_result_is_recorded():
    site = Site()
    unrecorded, old, _, new = map(site.finish, ("unrecorded", "old", "middle", "new"))
    put(site.view.manager, JOB, job(name_of(unrecorded), worker="gpu"))

    assert [step.name for step in site.steps(new) if isinstance(step, Delete)] == ["old"]
    assert site.steps(old) == []
