"""Checks the archive's history against the users' results, and the kubelets' own times."""

from collections import defaultdict
from contextlib import suppress

from kfleet.client.history.records import RecordFilter, list_records, read_pods
from kfleet.client.history.usage import UsageFilter, read_usage
from kfleet.client.session import Session
from kfleet.sandbox.waiting import NeverHappenedError, eventually
from tests.bench.support.figures import Figure

_TOLERANCE = 0.01


async def check_records(fleet, namespace, submissions):
    """Returns the problems that it finds, and figures."""
    session = Session(fleet.manager.client, namespace)

    async def records():
        return [found.job for found in await list_records(session, namespace, RecordFilter())]

    with suppress(NeverHappenedError):
        await eventually(records, lambda jobs: all(job.gone for job in jobs), timeout=20)
    by_name = defaultdict(list)
    for job in await records():
        by_name[job.name].append(job)
    problems = [
        f"{submission.name}: {problem}"
        for submission in submissions
        for problem in _problems_of(submission, by_name[submission.name])
    ]
    # Each pod requests one CPU.
    runs = fleet.history.runs(namespace)
    true = sum(run.end - run.start for run in runs)
    [usage] = await read_usage(session, namespace, UsageFilter())
    recorded = usage.hours["cpu"] * 3600
    jobs = [job for named in by_name.values() for job in named]
    pods = {pod.uid: pod for job in jobs for pod in await read_pods(session, namespace, job.uid)}
    if abs(recorded - true) > _TOLERANCE * true:
        problems.append(f"usage is {recorded:.1f} CPU-seconds, and the kubelets ran {true:.1f}")
        problems += [
            f"{run} is recorded as {pod}"
            for run in runs
            if not (pod := pods.get(run.uid))
            or abs((pod.ended or 0) - pod.started - (run.end - run.start)) > 1.5
        ]
    return problems, [
        Figure("Records of jobs", len(jobs)),
        Figure("Pods that the kubelets ran", len(runs)),
        Figure("Of those, pods with a record", sum(run.uid in pods for run in runs)),
        Figure("CPU-seconds by the kubelets", true),
        Figure("Error of the recorded usage", 100 * abs(recorded / true - 1), "%", at_most=1),
    ]


def _problems_of(submission, records):
    if len(records) != 1:
        yield f"it has {len(records)} records"
        return
    [record] = records
    result = "Failed" if submission.fails else "Succeeded"
    # A job that was deleted early may have ended in the moment before.
    if record.state not in ([result] if submission.results else [result, "Cancelled"]):
        yield f"its record is {record}"
    if not record.user or not record.gone:
        yield f"its record lacks its submitter, or that it was deleted: {record}"
