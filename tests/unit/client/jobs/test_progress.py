"""What users see of an array, whether it is spread over workers or runs whole."""

import csv
import io
import random

import pytest

from dispatcher.api import keys
from dispatcher.api.arrays import ledger
from dispatcher.api.arrays.chunks import ChunkRun, record_condition
from dispatcher.api.arrays.index_sets import IndexSet
from dispatcher.api.conditions import Condition, set_condition
from kfleet.cli.jobs.progress_bar import ProgressDisplay, _bar
from kfleet.cli.jobs.tasks import print_csv
from kfleet.cli.spreadsheets import as_text
from kfleet.client.batch.records import records_of
from kfleet.client.jobs.progress import TaskState
from kfleet.client.jobs.summary import State, summarize, summarize_all
from kfleet.client.jobs.why.explain import Evidence, explain
from kfleet.client.tasks import Task
from kfleet.dashboard.timeline import build_timeline
from tests.unit.client.objects import NOW, job, placed, waiting


def array(count=10, **status):
    built = job(suspend=False, **status)
    built["spec"] |= {"completionMode": "Indexed", "completions": count, "parallelism": count}
    built["metadata"]["annotations"][keys.TASK_IDS] = f"1-{count}"
    built["metadata"]["labels"][keys.JOB_NUMBER] = "7"
    return built


def spread(open_chunks, ended=(), *, lost="", more=None, **status):
    """An open chunk is a worker, its indexes and its ready pods. An ended one has no pods."""
    built, workloads, chunks = array(**status), [], []

    def add(workload):
        name = f"job-train-abcde-{len(workloads) + 1}"
        workload["metadata"] |= {"name": name, "uid": f"uid-{name}"}
        workload["metadata"]["labels"][keys.ARRAY_UID] = "uid-train"
        workloads.append(workload)
        return name, f"uid-{name}", 1

    for worker, indexes in ended:
        run = ChunkRun(
            *add(placed(("Finished", True, "Succeeded", ""))), worker, IndexSet.parse(indexes)
        )
        set_condition(workloads[-1], record_condition(run), NOW)
    for worker, indexes, ready in open_chunks:
        identity = add(placed(lost_at=NOW - 5) if worker == lost else placed())
        own, pods = IndexSet.parse(indexes), max(ready, 1)
        chunks.append(
            ledger.Chunk(
                *identity, worker, own, pods, NOW - 9, left=len(own), active=pods, ready=ready
            )
        )
    if more:
        add(more)
    message = ledger.encode(ledger.Ledger(tuple(chunks)))
    set_condition(built, Condition(ledger.SPREAD, True, "Spread", message), NOW)
    random.Random(1).shuffle(workloads)
    return built, workloads


def summary(*arguments, **fields):
    built, workloads = spread(*arguments, **fields)
    return summarize_all([built], workloads, {})[0]


def under_way(**fields):
    status = {"completedIndexes": "0,2", "succeeded": 2, "failedIndexes": "1", "failed": 1}
    chunks = [("cloud", "2-5", 2), ("gpu", "6-7", 1)]
    return summary(chunks, [("on-prem", "0-1")], more=waiting("no room"), **status, **fields)


def test_each_task_has_the_worker_that_runs_it_or_finished_it():
    found = under_way()
    assert (found.state, found.worker, found.attempt) == (State.RUNNING, "cloud,gpu", None)
    assert found.to_json()["tasks"] == {
        "total": 10,
        "done": 2,
        "running": 3,
        "failed": 1,
        "cancelled": 0,
        "waiting": 4,
        "workers": {
            "cloud": {"done": 1, "running": 2, "failed": 0},
            "gpu": {"done": 0, "running": 1, "failed": 0},
            "on-prem": {"done": 1, "running": 0, "failed": 1},
        },
    }
    assert [(record.id, record.state, record.worker) for record in records_of(found, NOW)] == [
        ("7_1", "COMPLETED", "on-prem"),
        ("7_2", "FAILED", "on-prem"),
        ("7_3", "COMPLETED", "cloud"),
        ("7_4", "RUNNING", "cloud"),
        ("7_5", "RUNNING", "cloud"),
        ("7_[6,8-10]", "PENDING", ""),
        ("7_7", "RUNNING", "gpu"),
    ]
    assert [(span.row, span.look) for span in build_timeline(found, {})[1:]] == [
        *(("cloud", "running"), ("gpu", "running"), ("on-prem", "failed"))
    ]


@pytest.mark.parametrize(
    ("found", "state"),
    [
        (summary([], more=waiting("no room")), State.QUEUED),
        (summary([("cloud", "0-3", 0)]), State.STARTING),
        (summary([("cloud", "0-3", 0), ("gpu", "4-5", 1)]), State.RUNNING),
        (summary([("cloud", "1-3", 0)], succeeded=1, completedIndexes="0"), State.RUNNING),
        (summary([("cloud", "0-3", 1), ("gpu", "4-5", 1)], lost="gpu"), State.RUNNING),
        (summary([("gpu", "4-5", 1)], lost="gpu"), State.WORKER_LOST),
        (summary([], [("gpu", "0-9")], completedIndexes="0-9", succeeded=10), State.RUNNING),
        (summarize(array(active=3, ready=1), placed()), State.RUNNING),
    ],
)
def test_a_job_with_running_tasks_is_running(found, state):
    assert found.state is state


def test_why_says_where_the_tasks_are_and_what_the_others_wait_for():
    lines = explain(Evidence(under_way(lost="gpu")), NOW).lines()
    assert lines[:7] == [
        "Job train is running on workers cloud, gpu.",
        "Tasks: 2/10 done, 3 running, 1 failed, 4 waiting.",
        "On worker cloud: 1 done, 2 running.",
        "On worker gpu: 1 running.",
        "On worker on-prem: 1 done, 1 failed.",
        "Worker gpu cannot be reached. It holds 2 unfinished, and may run them.",
        "The others wait for room: no room.",
    ]
    assert "  List the tasks that failed: kfleet tasks train --failed -n team" in lines


def test_why_says_why_an_array_is_not_spread():
    built = array(active=1, ready=1)
    set_condition(built, Condition(ledger.SPREAD, False, "Storage", "It mounts claim data"), NOW)
    details = explain(Evidence(summarize(built, placed())), NOW).details
    assert "It is not spread over several workers. It mounts claim data." in details


def test_tasks_that_finished_before_a_move_are_not_put_down_to_the_new_worker():
    built = array(3, completedIndexes="0", active=1, ready=1)
    moved = summarize(built, placed(attempt=2, earlier=[("cloud", "Preempted", "")]))
    assert [worker for *_, worker in moved.progress.each()] == ["", "gpu", ""]


def test_a_gang_has_no_tasks():
    assert summarize(job(pods=4), None).to_json()["tasks"] is None


def test_a_log_gets_one_line_for_each_tenth_and_a_terminal_a_bar(capsys):
    display = ProgressDisplay()
    for done in (1, 9, 10, 15, 20):
        display.update(summarize(array(100, completedIndexes=f"0-{done - 1}"), placed()))
    assert capsys.readouterr().err.splitlines() == [
        *("train: 10/100 done, 90 waiting", "train: 20/100 done, 80 waiting")
    ]
    assert _bar(under_way().progress) == "####xx>>>>>>........"


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        *((number, number) for number in ("-1", "+0.5", "-1e-4", "a-b", "a=b", "")),
        ("=1+1", "'=1+1"),
        ("-1+A1", "'-1+A1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("a;=cmd()", "a;'=cmd()"),
        ("\t+A1", "'\t'+A1"),
    ],
)
def test_no_cell_is_a_formula(cell, shown):
    assert as_text(cell) == shown


def test_csv_reads_back_with_a_column_for_each_variable(capsysbinary):
    values = {"state": 'é, "x"\r\ny', "lr": "-0.1"}
    print_csv([Task(3, 0, TaskState.FAILED, "gpu", values, 137, "OOMKilled")], list(values))
    text = capsysbinary.readouterr().out.decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text, newline=""))) == [
        [
            "task",
            "state",
            "worker",
            "exit_code",
            "reason",
            "started",
            "ended",
            "values.state",
            "lr",
        ],
        ["3", "Failed", "gpu", "137", "OOMKilled", "", "", *values.values()],
    ]
