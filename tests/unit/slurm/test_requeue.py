"""`scontrol requeue`, `--no-requeue` and `--begin`, in the launcher and in the controllers."""

import asyncio
import sys
from datetime import datetime

import pytest

from dispatcher.api import keys
from dispatcher.api.actions import RequeueAfter
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.times import format_time
from dispatcher.integrations.deadlines import REQUEUE_EXIT_CODE, SCRIPT_ALLOWANCE, task_deadline
from dispatcher.integrations.started import STARTED
from dispatcher.jobframework.job.cancellation import follow_requests
from dispatcher.jobframework.job.holds import why_held
from kfleet.client.batch.moments import parse_moment
from kfleet.client.submit.drafts import main_container, numbered
from tests.unit.client.objects import BATCH_JOB, NOW
from tests.unit.slurm.support import draft, local_pods

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the launcher runs on Linux")


def stored(options):
    job, _ = numbered(draft("#!/bin/sh\n", options), 7)
    job["metadata"] |= {"uid": "u", "resourceVersion": "1"}
    job["spec"]["managedBy"] = keys.DISPATCH_CONTROLLER
    return job


async def run(folder, body, options=""):
    pods = local_pods(draft(f"#!/bin/sh\n{body}\n", options), folder)
    codes = await asyncio.wait_for(asyncio.gather(*(pod.run() for pod, _ in pods)), 30)
    return codes, pods[0][1]


@on_linux
async def test_a_requeue_stops_the_script_and_no_node_counts_as_finished(folder):
    body = (
        "srun -n1 sh -c 'scontrol requeue $SLURM_JOB_ID && echo asked; exec sleep 600' 2>/dev/null"
    )
    codes, log = await run(folder, body, "-N2")
    assert codes == [REQUEUE_EXIT_CODE] * 2
    assert (log[0], log[-1]) == ("asked", "*** JOB 7 CANCELLED DUE TO JOB REQUEUE ***")


@on_linux
@pytest.mark.full
@pytest.mark.parametrize(
    ("body", "options", "code"),
    [
        ("scontrol requeue 7_3; exit 0", "-a 3", REQUEUE_EXIT_CODE),
        ("scontrol requeue 8", "", 1),
        ("scontrol requeue 7", "--no-requeue", 1),
        (f"exit {REQUEUE_EXIT_CODE}", "", REQUEUE_EXIT_CODE + 1),
    ],
)
async def test_only_scontrol_requeues_a_job_and_only_its_own(folder, body, options, code):
    assert (await run(folder, body, options))[0] == [code]


def test_the_time_limit_counts_only_while_kfleet_sees_the_requeues():
    job = stored("-t 1")
    assert task_deadline(BATCH_JOB, job) == 60 + SCRIPT_ALLOWANCE
    del job["spec"]["template"]["metadata"]["labels"][keys.ON_DISRUPTION]
    assert task_deadline(BATCH_JOB, job) is None


@pytest.mark.parametrize(
    ("options", "has_run", "is_cancelled"),
    [
        ("--no-requeue", True, True),
        ("--no-requeue", False, False),
        ("--no-requeue --requeue", True, False),
    ],
)
def test_no_requeue_cancels_a_job_that_was_stopped_after_it_ran(options, has_run, is_cancelled):
    job = stored(options)
    if has_run:
        set_condition(job, Condition(STARTED, True, "Attempt1", ""), NOW)
    assert (why_held(job), follow_requests(job, NOW)) == ("", [])
    job["metadata"]["annotations"][keys.STOPPED_RUN] = "workload/1"
    assert (bool(why_held(job)), bool(follow_requests(job, NOW))) == (is_cancelled, is_cancelled)


def test_a_job_is_held_until_it_may_begin():
    job = stored("--begin=now+1hour")
    job["metadata"]["annotations"][keys.BEGIN] = format_time(NOW + 60)
    assert "may not begin before" in why_held(job)
    assert follow_requests(job, NOW) == [RequeueAfter(60)]
    [write] = follow_requests(job, NOW + 60)
    assert keys.BEGIN in str(write)


@pytest.mark.parametrize(
    ("text", "past", "moment"),
    [
        ("01/15/26", True, "2026-01-15T00:00"),
        ("011526", True, "2026-01-15T00:00"),
        ("1/5", True, "2030-01-05T00:00"),
        ("12.24", True, "2029-12-24T00:00"),
        ("0105", False, "2031-01-05T00:00"),
        ("01/15/26-08:30:05", True, "2026-01-15T08:30:05"),
        ("2030-07-01T18:00", False, "2030-07-01T18:00"),
        ("9:00", True, "2030-06-01T09:00"),
        ("9:00", False, "2030-06-02T09:00"),
        ("4:30PM", False, "2030-06-01T16:30"),
        ("midnight", True, "2030-06-01T00:00"),
        ("midnight", False, "2030-06-02T00:00"),
        ("tomorrow", False, "2030-06-02T00:00"),
        ("now+90", False, "2030-06-01T12:01:30"),
        ("now-2days", True, "2030-05-30T12:00"),
    ],
)
def test_moments_are_read_in_slurms_forms(text, past, moment):
    found = parse_moment(text, past=past, now=datetime(2030, 6, 1, 12))
    assert found == datetime.fromisoformat(moment).timestamp()


@on_linux
async def test_a_task_of_a_spread_array_counts_its_own_restarts(folder):
    drafted = draft("#!/bin/sh\necho $SLURM_RESTART_COUNT\n", "-a 0-3")
    stopped = {"valueFrom": None, "value": "1-2;2"}
    for entry in main_container(drafted.job)["env"]:
        entry |= stopped if entry["name"] == "KFLEET_INTERRUPTED" else {}
    pods = local_pods(drafted, folder)
    await asyncio.gather(*(pod.run() for pod, _ in pods))
    assert [lines for _, lines in pods] == [["0"], ["1"], ["2"], ["0"]]
