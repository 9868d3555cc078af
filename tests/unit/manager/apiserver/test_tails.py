"""Which finished jobs and which tails of logs stay, and for how long."""

from itertools import count

import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Delete, RequeueAfter
from dispatcher.api.config import Configuration
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import JOB, SECRET, WORKLOAD
from dispatcher.api.objects import clone, key_of, name_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.multicluster.clusters.health import Health
from dispatcher.multicluster.core.remote_objects import Remote, run_labels, workload_key
from dispatcher.multicluster.core.settings import DispatchSettings, RetentionSettings
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.remote.retention import retain
from manager.apiserver import tail_store
from manager.apiserver.tail_store import Tail, build_secret, last_bytes, read_tail, render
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


def test_a_tail_is_read_back_only_for_its_own_job():
    view, tail = ClusterView(), Tail([{"name": "a"}], {"a/main": "\x00\u00e9\n"})
    put(view, SECRET, build_secret("system", BATCH_JOB, job(), RUN, tail))
    assert read_tail(view, "system", job(), RUN) == tail
    assert read_tail(view, "system", job("another"), RUN) is None


def test_tails_go_with_their_job_with_its_time_and_past_the_limit():
    view = ClusterView()
    jobs = [
        put(view, JOB, job("moving")),
        put(view, JOB, job("ended", ended="Complete")),
        job("gone"),
    ]
    for own, attempts in zip(jobs, (tail_store.MAX_TAILS_PER_JOB + 1, 1, 1), strict=True):
        for attempt in range(attempts):
            secret = build_secret("system", BATCH_JOB, own, (name_of(own), attempt), Tail([], {}))
            secret["metadata"]["creationTimestamp"] = format_time(NOW + attempt)
            put(view, SECRET, secret)
    put(view, SECRET, {"metadata": {"namespace": "system", "name": "a-kubeconfig"}})

    def expired(now):
        names = (key_of(each)[1] for each in tail_store.expired_tails(view, KEEP, now))
        return sorted(name.removeprefix("kfleet-tail-") for name in names)

    assert expired(NOW) == ["gone-0", "moving-0"]
    assert expired(NOW + 100) == ["ended-0", "gone-0", "moving-0"]


def test_a_tail_is_cut_at_a_line_and_shown_as_a_kubelet_would():
    assert [last_bytes(b"one\ntwo\n", limit) for limit in (8, 7, 4, 3)] == [
        b"one\ntwo\n",
        b"two\n",
        b"two\n",
        b"wo\n",
    ]
    log = "".join(f"2030-01-01T00:00:0{n}.000000001Z line {n}\n" for n in range(3))
    assert render(log, lines=1, timestamps=False, since="") == b"line 2\n"
    assert render(log, lines=0, timestamps=False, since="") == b""
    assert render(log, lines=9, timestamps=True, since="2030-01-01T00:00:00.5Z") == log.encode()
