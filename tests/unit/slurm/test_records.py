import pytest

from dispatcher.api import keys
from kfleet.client.batch.queries import JobFilter, matching
from kfleet.client.batch.records import records_of
from kfleet.client.batch.users import Caller
from kfleet.client.jobs.addresses import parse_addresses
from kfleet.client.jobs.summary import summarize
from kfleet.client.submit.drafts import numbered
from kfleet.slurm import formats
from kfleet.slurm.fields import job_fields
from tests.unit.slurm.support import draft

START = "2030-01-01T00:00:00Z"
NOW = 1_893_456_000 + 3725
FIELDS = job_fields(accounting=False)


def records(options, status, annotations=None, pods=None):
    job, _ = numbered(draft("#!/bin/sh\n", options), 7)
    job["metadata"] |= {"uid": "u", "creationTimestamp": START}
    job["metadata"]["annotations"] |= {keys.CLUSTER: "cloud", **(annotations or {})}
    job["status"] = {"startTime": START, **status}
    return records_of(summarize(job, None), NOW, pods)


def shown(found, layout, header=False):
    return list(formats.lines(formats.parse_letters(FIELDS, layout), found, header=header))


def failed(message=""):
    condition = {"type": "Failed", "status": "True", "lastTransitionTime": START}
    return {"conditions": [condition | {"message": message}]}


def test_columns_are_cut_and_aligned_as_in_slurm(capsys):
    found = records("-J a-long\x1b[2Jname -N2 -c3 -t 2:00:00 --mem=2G", {"active": 2, "ready": 2})
    assert shown(found, "%.6i %8j|%.2t %.8M %L %C %m %B %R 100%%", header=True) == [
        " JOBID NAME    |ST     TIME TIME_LEFT CPUS MIN_MEMORY WORKER NODELIST(REASON) 100%",
        "     7 a-long[2| R  1:02:05 57:55 6 2G cloud a-long-2jname-7-[0-1] 100%",
    ]
    assert shown(found, "%i%!") == ["7"]
    assert "--format has no %!" in capsys.readouterr().err


def test_an_arrays_tasks_have_their_own_states_and_the_waiting_share_a_line():
    status = {
        "completedIndexes": "0",
        "succeeded": 1,
        "failedIndexes": "1",
        "active": 1,
        "ready": 1,
    }
    found = records("-a 10-70:10%1", status, {keys.CANCELLED_INDEXES: "3"})
    assert shown(found, "%i %t") == ["7_10 CD", "7_20 F", "7_30 R", "7_40 CA", "7_[50,60,70%1] PD"]
    chosen = matching(found, JobFilter(parse_addresses("7_[20,60],8")), Caller("ada"))
    assert shown(chosen, "%i %A") == ["7_20 8", "7_60 12"]


@pytest.mark.parametrize(
    ("options", "code", "reason", "state"),
    [
        ("", 124, "Error", "FAILED"),
        ("-t 5", 124, "Error", "TIMEOUT"),
        ("-t 5", 137, "OOMKilled", "OUT_OF_MEMORY"),
    ],
)
def test_a_failure_is_told_by_its_cause(options, code, reason, state):
    container = {"name": "main", "exitCode": code, "reason": reason}
    pod = {"index": 0, "phase": "Failed", "defaultContainer": "main", "containers": [container]}
    [record] = records(options, failed(), pods=[pod])
    assert (record.state, record.exit_code) == (state, code)


def test_the_exit_code_is_known_without_the_pods():
    [record] = records("", failed("Container main for pod a/b failed with exit code 3 matching"))
    assert record.exit_code == 3


def test_truncating_counts_only_the_time_within_the_period():
    [record] = records("", {"active": 1, "ready": 1})
    assert record.within(NOW - 100, NOW - 40).elapsed == 60
    assert (record.within(NOW - 100, NOW + 5).end, record.within(0, NOW + 5).elapsed) == (
        None,
        3725,
    )
