"""What squeue, sacct and `why` show from the history, and the mail options."""

import pytest

from dispatcher.api import keys
from dispatcher.api.reports.records import JobRecord, PodRecord
from dispatcher.integrations.registry import JOB_KINDS
from kfleet.client.batch.arguments import Setting, Settings
from kfleet.client.batch.mail import MAIL_OPTIONS, events_of
from kfleet.client.batch.records import records_of, with_pods
from kfleet.client.errors import KfleetError
from kfleet.client.history.explain import describe_use
from kfleet.client.history.lookup import summarize_recorded
from kfleet.client.history.records import Recorded
from kfleet.client.jobs.summary import summarize
from kfleet.slurm.fields import job_fields
from kfleet.slurm.filters import filter_from
from kfleet.slurm.formats import named
from tests.training import BUILDERS
from tests.unit.slurm.test_records import NOW, START, failed, records

BEGUN = NOW - 3725
FIELDS = job_fields(accounting=True)


def columns(found, names):
    return [[str(named(FIELDS, name).read(one)) for name in names.split()] for one in found]


def test_each_task_has_its_own_times_and_use_and_one_that_never_ran_has_none():
    status = {"completedIndexes": "0", "failedIndexes": "1,2"} | failed()
    found = records("-a 5-7", status, {keys.CANCELLED_INDEXES: "2"})
    pods = {
        0: PodRecord(
            "a", "a", BEGUN, BEGUN + 60, "Succeeded", peak_memory=3 << 20, cpu_seconds=61.5
        ),
        1: PodRecord("b", "b", BEGUN + 60, BEGUN + 90, "Failed", exit_code=137, reason="OOMKilled"),
    }
    found = with_pods(found, pods, JobRecord("u", "ns", "job", "Job", BEGUN))
    assert columns(found, "JobID State ExitCode ElapsedRaw MaxRSS TotalCPU") == [
        ["7_5", "COMPLETED", "0:0", "60", "3072K", "01:01.500"],
        ["7_6", "OUT_OF_MEMORY", "137:0", "30", "", ""],
        ["7_7", "CANCELLED", "0:0", "0", "", ""],
    ]
    assert [one.start for one in found] == [BEGUN, BEGUN + 60, None]


@pytest.mark.parametrize("framework", [name for name in BUILDERS if name in JOB_KINDS])
def test_every_field_can_be_read_of_any_kind_of_job_which_has_its_name_as_its_id(framework):
    job = BUILDERS[framework]("ns", "train", "main")
    job["metadata"] |= {"uid": "u", "creationTimestamp": START}
    [record] = records_of(summarize(job, None), NOW)
    for field in (*FIELDS, *job_fields(accounting=False)):
        field.read(record)
    pods = sum(pod_set["count"] for pod_set in JOB_KINDS[framework].pod_sets(job))
    assert columns([record], "JobID JobIDRaw NNodes") == [["train", "train", str(pods)]]


def test_a_job_that_was_deleted_unseen_is_shown_from_its_record_alone():
    record = JobRecord("u", "ns", "fit", "Job", BEGUN, "Cancelled", started=BEGUN, ended=BEGUN + 9)
    found = records_of(summarize_recorded(Recorded(record)), NOW)
    assert columns(found, "JobID State ElapsedRaw") == [["fit", "CANCELLED", "9"]]


def test_job_ids_may_be_numbers_and_names():
    wanted = filter_from(Settings([]), ["12_[1,3],fit-2", "7", "eval"])
    assert (wanted.numbers, wanted.references) == (
        {7, 12},
        ["fit-2", "eval"],
    )
    with pytest.raises(KfleetError, match="not a job id"):
        filter_from(Settings([]), ["12x"])


def test_why_sets_real_use_beside_the_requests():
    requests = {"cpu": 4, "memory": 32}
    pod = PodRecord("a", "a", 0, 1000, requests=requests, peak_memory=5 << 30, cpu_seconds=1000)
    assert describe_use([pod, PodRecord("b", "b", 0, 5, requests=requests)], NOW) == [
        "Peak memory of a pod: 5 GiB, of 32 GiB requested.",
        "CPU time: 16m, which is 25% of what its pods requested.",
    ]


@pytest.mark.parametrize(
    ("types", "events"), [("all", "start,end,fail"), ("END,FAIL,REQUEUE", "end,fail"), ("NONE", "")]
)
def test_mail_types_become_events(types, events):
    assert events_of(Settings([Setting(MAIL_OPTIONS[0], types)])) == events
