"""What `kfleet why` says from a job's record: how a deleted job ended, and what any job used."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import uid_of
from dispatcher.api.reports.records import (
    CANCELLED,
    DEACTIVATED,
    FAILED,
    SUCCEEDED,
    AttemptRecord,
    JobRecord,
    PodRecord,
)
from dispatcher.kube.errors import ApiError
from kfleet.client.formatting import format_age
from kfleet.client.hints import hint
from kfleet.client.history.records import NoHistoryError, Recorded, read_pods, read_record
from kfleet.client.jobs.summary import Summary
from kfleet.client.jobs.why.explain import Explanation
from kfleet.client.session import Session

_MAX_ATTEMPTS = 20
_MAX_FAILURES = 5
_ENDINGS = {
    SUCCEEDED: "succeeded",
    FAILED: "failed",
    CANCELLED: "was cancelled",
    DEACTIVATED: "was taken out of its queue",
}


async def explain_deleted(session: Session, record: JobRecord, now: float) -> Explanation:
    recorded = await read_record(session, record.namespace, record.uid) or Recorded(record)
    return explain_record(recorded, await read_pods(session, record.namespace, record.uid), now)


async def add_real_use(session: Session, job: Summary, answer: Explanation, now: float) -> None:
    """Adds what a job on the manager has used, if it has run and the history can be asked."""
    with suppress(NoHistoryError, ApiError):
        recorded = (
            None if job.state.waits else await read_record(session, job.namespace, uid_of(job.job))
        )
        if recorded and recorded.job.peak_memory is not None:
            answer.details += describe_use(
                await read_pods(session, job.namespace, recorded.job.uid), now
            )


def explain_record(recorded: Recorded, pods: Sequence[PodRecord], now: float) -> Explanation:
    job = recorded.job
    where = f" on worker {job.worker}" if job.worker else ""
    code = f", with exit code {job.exit_code}" if job.state == FAILED and job.exit_code else ""
    happened = _ENDINGS.get(job.state, f"is {job.state.lower()}")
    answer = Explanation(f"Job {job.name} {happened}{where}{code}.")
    if job.state not in (SUCCEEDED, CANCELLED) and job.cause:
        answer.details.append(f"{job.cause[:1].upper()}{job.cause[1:].rstrip('. ')}.")
    by = f" by {job.user}" if job.user else ""
    times = f"It was submitted{by} at {format_time(job.submitted)}"
    if job.ended is not None:
        times += f", and ended at {format_time(job.ended)}"
    answer.details += [f"{times}.", *_describe_failures(pods), *describe_use(pods, now)]
    if job.gone:
        answer.details.append(f"It has been deleted. This is its record, {job.reference}.")
    answer.attempts = [_describe_attempt(one, now) for one in recorded.attempts[-_MAX_ATTEMPTS:]]
    if any(pod.reason == "OOMKilled" for pod in pods):
        again = hint("resubmit", job.reference, "--memory", "MORE", namespace=job.namespace)
        answer.advice.append(f"Run it again with more memory: {again}")
    if job.state != SUCCEEDED and job.started is not None:
        answer.advice.append(
            f"Read its logs: {hint('logs', job.reference, namespace=job.namespace)}"
        )
    return answer


def _describe_attempt(attempt: AttemptRecord, now: float) -> str:
    lasted = format_age((now if attempt.ended is None else attempt.ended) - attempt.started)
    line = f"{attempt.number}. on {attempt.worker or 'this cluster'} for {lasted}"
    is_plain = attempt.reason in (SUCCEEDED, FAILED) or not attempt.message
    if attempt.reason in ("", "Unknown"):
        return line
    return (
        f"{line}, {attempt.reason.lower()}"
        if is_plain
        else f"{line}, {attempt.reason}: {attempt.message}"
    )


def _describe_failures(pods: Sequence[PodRecord]) -> list[str]:
    endings = Counter((pod.exit_code, pod.reason) for pod in pods if pod.state == FAILED)
    lines = []
    for (code, reason), count in endings.most_common(_MAX_FAILURES):
        how = f"exited with code {code}" if code else "failed"
        cause = f" ({reason})" if reason not in ("", "Error") else ""
        lines.append(f"{'One pod' if count == 1 else f'{count} pods'} {how}{cause}.")
    return lines


def describe_use(pods: Sequence[PodRecord], now: float) -> list[str]:
    """Sets what the pods really used beside their requests. Empty if none was ever sampled."""
    sampled = [pod for pod in pods if pod.peak_memory is not None]
    if not sampled:
        return []
    largest = max(sampled, key=lambda pod: pod.peak_memory or 0)
    requested = largest.requests.get("memory")
    memory = f"Peak memory of a pod: {format_bytes(largest.peak_memory or 0)}, "
    memory += (
        f"of {format_bytes(requested * 2**30)} requested." if requested else "with no request."
    )
    used = sum(pod.cpu_seconds or 0 for pod in sampled)
    reserved = sum(
        pod.requests.get("cpu", 0) * ((pod.ended or now) - pod.started) for pod in sampled
    )
    share = f", which is {used / reserved:.0%} of what its pods requested" if reserved > 0 else ""
    return [memory, f"CPU time: {format_age(used)}{share}."]


def format_bytes(size: float) -> str:
    return f"{round(size / 2**30, 1):g} GiB" if size >= 2**30 else f"{size / 2**20:.0f} MiB"
