"""The sentences of `kfleet why` about room on workers, preemption, charges and the start time."""

import re
from collections.abc import Iterator, Mapping

from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Key
from dispatcher.api.reasons import Code, find_cause
from dispatcher.api.reports.estimates import StartEstimate
from kfleet.client.formatting import format_age
from kfleet.client.jobs.summary import Summary

NO_ROOM_EVICTION = "NoRoomOnWorkers"
"""The reason of an eviction that only takes back the quota of a job that has not started."""

_PREEMPTION = re.compile(
    r"Preempted to accommodate Workload (?P<namespace>[^/\s]+)/(?P<name>\S+) \(UID: [^)]*\) due to "
    r"(?P<cause>[^;]+)(?:; preemptor path: \S*/(?P<queue>[^/;\s]+);[^;]*)?"
    r"(?:; preemptor worker: (?P<worker>\S+))?.*",
    re.DOTALL,
)
_CAUSES = {
    "prioritization in the ClusterQueue": "because that job is ahead of it",
    "reclamation within the cohort": "because that job's queue took back quota that it had lent",
    "fair sharing within the cohort": "because that job's queue had less than its fair share",
    "reclamation within the cohort while borrowing": "because that job has a higher priority",
}


def waiting_headline(waited: str, reason: str) -> str:
    """Completes `waited`, which says for how long a job without quota has waited in its queue."""
    if clearing := find_cause(reason, Code.CLEARING):
        return f"{waited}. Worker {clearing.values[0]} is being cleared for it."
    if collecting := find_cause(reason, Code.COLLECTING):
        return f"{waited}. It is next on worker {collecting.values[0]}."
    if find_cause(reason, Code.ROOM_HELD):
        return f"{waited} for room on a worker, behind another job."
    if find_cause(reason, Code.NO_ROOM):
        return f"{waited} for room on a worker."
    return f"{waited} for quota."


def describe_start(estimate: StartEstimate, now: float) -> str:
    if estimate.start is None:
        quota = ""
        if estimate.quota_at is not None and estimate.quota_at >= now + 1:
            quota = f" It should get quota {_when(estimate.quota_at, now)}."
        return f"Its start cannot be estimated: {estimate.message}.{quota}"
    where = f" on worker {estimate.worker}" if estimate.worker else ""
    if estimate.start < now + 1:
        return f"It should start shortly{where}."
    return (
        f"It should start {_when(estimate.start, now)}{where}, if other jobs run to their time "
        "limits and no new job passes it."
    )


def _when(moment: float, now: float) -> str:
    return f"in {format_age(moment - now)} ({format_time(moment)})"


def preemptor_in(message: str) -> Key | None:
    """Returns the Workload that the message of a preemption names."""
    found = _PREEMPTION.search(message)
    return (found["namespace"], found["name"]) if found else None


def reword_preemption(message: str, job_names: Mapping[Key, str]) -> str:
    """Says whom a victim made way for. `job_names` are by Workload. Other messages are kept."""

    def reword(found: re.Match[str]) -> str:
        key = found["namespace"], found["name"]
        who = f"job {job_names[key]}" if key in job_names else f"Workload {'/'.join(key)}"
        queue = f" in ClusterQueue {found['queue']}" if found["queue"] else ""
        where = f" on worker {found['worker']}" if found["worker"] else ""
        cause = _CAUSES.get(found["cause"], f"due to {found['cause']}")
        return f"it was preempted to make way{where} for {who}{queue}, {cause}"

    return _PREEMPTION.sub(reword, message)


def describe_charge(job: Summary) -> Iterator[str]:
    """Says where a worker has admitted fewer pods, or larger ones, than the job asked for."""
    winner = job.placement.winner
    if winner and winner.counts:
        pods = f"{job.width} pod{'' if job.width == 1 else 's'}"
        yield f"Its worker admitted {pods} at a time, and it is charged for no more."
    for pod_set, requests in job.placement.requests.items():
        amounts = (f"{format_amount(name, amount)} {name}" for name, amount in requests.items())
        yield (
            f"With a worker's defaults, each pod of pod set {pod_set} is charged "
            f"{' and '.join(amounts)}."
        )
