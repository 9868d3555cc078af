"""The manager's part: when a Workload waits for its record, and when a job may be deleted."""

import asyncio
from contextlib import asynccontextmanager

import orjson
import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Create, Delete, RequeueAfter, update_finalizer
from dispatcher.api.config import Configuration
from dispatcher.api.config.settings import History
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import JOB, RAY_JOB, WORKLOAD
from dispatcher.api.store import ClusterView, Stored
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.workload.retention import Retention, decide_retention
from dispatcher.kube.errors import ApiError
from dispatcher.scheduler.objects.read.workloads import holds_quota
from dispatcher.server.process import Process
from kfleet.client.jobs.summary import State, summarize
from manager.recording import reporter
from manager.recording.controllers import Report, ReportLoss, decide_expiry, decide_release
from manager.recording.reports import sight
from tests.unit.manager.history.support import (
    HOUR,
    NOON,
    ended,
    new_job,
    placed,
    with_condition,
    workload_of,
)

DAY = 24 * HOUR
PLACEMENT, RECORD = keys.PLACEMENT_FINALIZER, keys.RECORD_FINALIZER


class Link:
    def __init__(self, state):
        self.state, self.reports = state, []
        self.installed, self.problem = state != "absent", "" if state != "down" else "down"

    @asynccontextmanager
    async def open(self, method, path, body):
        self.reports.append(orjson.loads(body))
        if self.state == "hangs":
            await asyncio.Event().wait()
        if self.state == "fails":
            raise ApiError(503, "ArchiveUnavailable", "no database")
        yield


def reporter_of(state, *objects):
    cluster = Cluster(type("Client", (), {"name": "manager"})())
    made = reporter.Reporter(Process(cluster, Configuration(), "manager", "a"), Link(state))
    put(cluster.view, *objects)
    return made


def put(view, *objects):
    for obj in objects:
        view.store(WORKLOAD if obj["kind"] == "Workload" else JOB).put(Stored(obj))
    return view


def ending(job, *, deleted=False):
    workload = placed(workload_of(job), "cloud", NOON)
    workload["metadata"]["finalizers"] = [PLACEMENT, RECORD]
    if deleted:
        workload["metadata"]["deletionTimestamp"] = format_time(NOON + HOUR)
    else:
        workload = with_condition(workload, "Finished", NOON + HOUR, "Succeeded")
    return workload, update_finalizer(WORKLOAD, workload, PLACEMENT, False)[0]


@pytest.mark.parametrize(
    ("state", "finalizers"), [("down", [PLACEMENT, RECORD]), ("absent", [PLACEMENT])]
)
async def test_the_finalizer_joins_the_write_that_creates_a_workload(state, finalizers):
    job = new_job()
    write = await reporter_of(state, job).amend(Create(WORKLOAD, workload_of(job)))
    assert write.body["metadata"]["finalizers"] == finalizers


@pytest.mark.parametrize(
    ("state", "remaining", "reports"),
    [
        ("up", [], 2),
        ("absent", [], 0),
        ("down", [RECORD], 0),
        ("fails", [RECORD], 1),
        ("hangs", [RECORD], 1),
    ],
)
async def test_it_leaves_with_the_other_only_if_the_archive_has_confirmed(
    state, remaining, reports, monkeypatch
):
    monkeypatch.setattr(reporter, "_TIMEOUT", 0.01)
    job = ended(new_job(), NOON + HOUR)
    workload, write = ending(job)
    made = reporter_of(state, job, workload)
    for _ in range(2):
        metadata = (await made.amend(write)).patch["metadata"]
        assert metadata["finalizers"] == remaining
        assert metadata["resourceVersion"] == workload["metadata"]["resourceVersion"]
    assert len(made.link.reports) == reports


async def test_a_workload_that_waits_holds_no_quota_blocks_no_deletion_and_keeps_its_job():
    job = new_job(annotations={keys.CANCELLED: format_time(NOON)})
    workload, write = ending(job, deleted=True)
    assert holds_quota(workload)
    edits = (await reporter_of("down", job, workload).amend(write)).patch["metadata"]
    held = workload | {"metadata": workload["metadata"] | edits}
    assert not holds_quota(held)
    assert [owner["blockOwnerDeletion"] for owner in edits["ownerReferences"]] == [False]
    assert sight(ClusterView(), held, None).job == job
    assert summarize(job | {"spec": job["spec"] | {"suspend": True}}, held).state is State.CANCELLED


async def test_a_job_that_needs_a_new_workload_never_waits_for_the_archive():
    job = new_job()
    workload, write = ending(job, deleted=True)
    made = reporter_of("down", job, workload)
    assert (await made.amend(write)).patch["metadata"]["finalizers"] == []
    sending = asyncio.create_task(made.run())
    await asyncio.sleep(0)
    sending.cancel()
    assert [report["workloads"] for report in made.link.reports] == [[workload]]


def test_a_workload_is_released_after_its_report_or_after_a_day_as_a_loss():
    workload, _ = ending(new_job())
    workload["metadata"]["finalizers"] = [RECORD]
    sighting = sight(ClusterView(), workload, None)
    [release] = update_finalizer(WORKLOAD, workload, RECORD, False)
    assert decide_release(workload, None, False, DAY, NOON) == [release]
    assert decide_release(workload, sighting, False, DAY, NOON + DAY) == [RequeueAfter(HOUR)]
    assert decide_release(workload, sighting, True, DAY, NOON + DAY)[1:] == [
        Report(sighting),
        release,
    ]
    late = decide_release(workload, sighting, False, DAY, NOON + DAY + HOUR)
    assert late[:2] == [release, ReportLoss(sighting)]


@pytest.mark.parametrize(
    ("ours", "options", "settings", "is_up", "days", "deleted"),
    [
        (True, {}, {}, True, 7, True),
        (True, {}, {}, True, 6.9, False),
        (True, {}, {}, False, 99, False),
        (True, {"ttlSecondsAfterFinished": 10**8}, {}, True, 99, False),
        (True, {}, {"keepJobsFor": "never"}, True, 99, False),
        (False, {}, {}, True, 99, False),
        (False, {}, {"keepOtherJobsFor": "24h"}, True, 1, True),
        (False, {"queue": ""}, {"keepOtherJobsFor": "24h"}, True, 99, False),
    ],
)
def test_a_finished_job_expires_only_if_that_is_meant_and_after_its_report(
    ours, options, settings, is_up, days, deleted
):
    running = new_job(annotations={keys.SUBMITTED_WITH: "kfleet"} if ours else {}, **options)
    for job, expected in ((running, False), (ended(running, NOON), deleted)):
        view, stated = put(ClusterView(), job), History.model_validate(settings)
        steps = decide_expiry(
            view, kind_of_owner(job), stated, is_up, ("vision", "train"), NOON + days * DAY
        )
        kinds = [type(step) for step in steps if not isinstance(step, RequeueAfter)]
        assert kinds == ([Report, Delete] if expected else [])


def expiry_of_a_ray_job(days, *, finished=True, has_workload=True, ttl=None):
    """It was made a month before noon, when it ended."""
    plain = new_job(created=NOON - 30 * DAY, annotations={keys.SUBMITTED_WITH: "kfleet"})
    job = with_condition(plain, "Running", NOON - 30 * DAY)
    job |= {"apiVersion": RAY_JOB.api_version, "kind": RAY_JOB.name}
    job["spec"] = {} if ttl is None else {"ttlSecondsAfterFinished": ttl}
    job["status"] |= {"jobDeploymentStatus": "Complete", "jobStatus": "SUCCEEDED"}
    workload, view = workload_of(plain), ClusterView()
    workload["metadata"]["ownerReferences"][0]["kind"] = RAY_JOB.name
    view.store(RAY_JOB).put(Stored(job))
    if has_workload:
        put(view, with_condition(workload, "Finished", NOON) if finished else workload)
    key = "vision", "train"
    return decide_expiry(view, kind_of_owner(job), History(), True, key, NOON + days * DAY)


def test_a_job_that_ends_by_a_field_expires_by_the_end_of_its_workload():
    assert expiry_of_a_ray_job(0, finished=False) == [RequeueAfter(60)]
    assert expiry_of_a_ray_job(0) == [RequeueAfter(7 * DAY)]
    assert list(map(type, expiry_of_a_ray_job(7))) == [Report, Delete]
    assert expiry_of_a_ray_job(99, has_workload=False) == []


def test_a_ray_job_expires_despite_its_clusters_time_to_live_but_not_before_it():
    assert list(map(type, expiry_of_a_ray_job(7, ttl=0))) == [Report, Delete]
    assert expiry_of_a_ray_job(7, ttl=9 * DAY) == [RequeueAfter(2 * DAY)]


def test_kueues_retention_deletes_what_has_ended_and_nothing_that_would_run_again():
    def deleted(job, workload, hours=3):
        view, key = put(ClusterView(), job, workload), ("vision", workload["metadata"]["name"])
        steps = decide_retention(view, Retention(HOUR, 2 * HOUR), key, NOON + hours * HOUR)
        return [step.kind for step in steps if isinstance(step, Delete)]

    job = new_job()
    finished = with_condition(workload_of(job), "Finished", NOON)
    assert deleted(ended(job, NOON), finished) == [WORKLOAD]
    assert deleted(ended(job, NOON), finished, hours=0.5) == deleted(job, finished) == []
    finished["metadata"]["labels"][keys.ORIGIN] = "multikueue"
    assert deleted(ended(job, NOON), finished) == []
    for reason, kinds in (("DeactivatedDueToAdmissionCheck", [JOB]), ("Deactivated", [])):
        inactive = with_condition(workload_of(job), "Evicted", NOON, reason)
        inactive["spec"]["active"] = False
        assert deleted(job, inactive) == kinds
        assert deleted(job, inactive, hours=1.5) == []
