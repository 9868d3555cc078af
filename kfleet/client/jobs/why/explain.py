"""Explains in plain sentences why a job is in its state.

The sentences quote messages from workers and pods, so clean them before printing to a terminal.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import Json, Key, annotations_of, is_deleting, name_of, status_of
from dispatcher.api.reasons import (
    Code,
    find_cause,
    pending_reason,
)
from dispatcher.api.types import Workload
from dispatcher.api.workloads import EVICTED, checks_of, has_quota
from dispatcher.integrations.tasks import number_of
from dispatcher.jobframework.job.holds import BY_USER, is_cancelled, why_held, why_to_cancel
from dispatcher.jobframework.workload.oversized import why_too_large
from kfleet.client.errors import suggest
from kfleet.client.formatting import format_age
from kfleet.client.hints import hint, slurm_hint
from kfleet.client.jobs.runs import Run
from kfleet.client.jobs.summary import State, Summary
from kfleet.client.jobs.why.advice import advice_for
from kfleet.client.jobs.why.files import describe_transfers, wait_for_files
from kfleet.client.jobs.why.pod_trouble import deleted_pod_trouble, pod_trouble
from kfleet.client.jobs.why.room import (
    NO_ROOM_EVICTION,
    describe_charge,
    describe_start,
    reword_preemption,
    waiting_headline,
)
from kfleet.client.jobs.why.tasks import advise_on_tasks, describe_tasks, is_throttled

MAX_NAMED_AHEAD = 5
"""How many of the jobs that are ahead in the queue are named."""

_MAX_WARNINGS = 5
_WORKLOAD_DUE_SECONDS = 10.0
"""A job of this age should have a Workload."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """What is known about a job. Any field but `job` is empty if it could not be read."""

    job: Summary
    run: Run | None = None
    events: list[Json] = field(default_factory=list)
    """The Events of the job and its pods, in the form that `summarize_event` gives."""
    pods_error: str = ""
    """Why the pods could not be read."""
    ahead: list[str] = field(default_factory=list)
    """The jobs of the same namespace that are ahead of it, in the queue's order."""
    queues: list[str] = field(default_factory=list)
    """The namespace's LocalQueues."""
    exit_codes: dict[int, int] = field(default_factory=dict)
    """The exit codes of the attempts that have ended, by attempt number."""
    file_warnings: list[str] = field(default_factory=list)
    """What the archive has lately said of the job's files."""
    preemptors: dict[Key, str] = field(default_factory=dict)
    """The names of the jobs of the same namespace that have preempted it, by their Workloads."""


@dataclass(slots=True)
class Explanation:
    """The answer of `kfleet why`. `-o json` prints these fields, and scripts rely on them."""

    headline: str
    details: list[str] = field(default_factory=list)
    workers: dict[str, str] = field(default_factory=dict)
    """Why each worker does not run the job, by the worker's name."""
    attempts: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        lines = [self.headline, *self.details]
        for title, entries in (
            ("Each worker's reason:", [f"{name}: {why}" for name, why in self.workers.items()]),
            ("Attempts:", self.attempts),
            ("What would help:", self.advice),
        ):
            if entries:
                lines += ["", title, *(f"  {entry}" for entry in entries)]
        return lines


def explain(evidence: Evidence, now: float) -> Explanation:
    """Explains the job's state at the time `now`. It makes no request."""
    job = evidence.job
    is_under_way = job.state in (State.STARTING, State.RUNNING, State.WORKER_LOST)
    answer = (_spreading if job.spread and is_under_way else _EXPLAINERS[job.state])(evidence, now)
    answer.details[:0] = describe_tasks(job)
    answer.advice += advise_on_tasks(job)
    answer.details += map(_sentence, evidence.file_warnings)
    if evidence.pods_error:
        answer.details.append(f"Its pods could not be looked at: {evidence.pods_error}")
    for cause in evidence.run.unreachable if evidence.run else ():
        answer.details.append(f"Some of its pods could not be looked at: {cause}")
    attempts = job.history.attempts
    if job.state.has_ended or any("ended" in entry for entry in attempts):
        answer.attempts = [_describe_attempt(entry, evidence) for entry in attempts]
    answer.advice = list(dict.fromkeys(answer.advice))
    return answer


def _waiting(evidence: Evidence, now: float) -> Explanation:
    job, workload = evidence.job, evidence.job.workload
    waited = f"Job {job.name} has waited {format_age(now - job.created)} in queue {job.queue}"
    if held := why_held(job.job):
        answer = Explanation(f"{waited}, and takes no quota.", [_sentence(held)])
        if annotations_of(job.job).get(keys.HOLD) == BY_USER and (number := number_of(job.job)):
            release = slurm_hint("scontrol", "release", str(number), namespace=job.namespace)
            answer.advice.append(f"Release it: {release}")
        return answer
    if workload is None and (too_large := why_too_large(job.job_kind, job.job)):
        return Explanation(f"Job {job.name} is too large to be queued.", [_sentence(too_large)])
    if workload is None:
        answer = Explanation(f"{waited}, and has no Workload that you can see.")
        if now - job.created > _WORKLOAD_DUE_SECONDS:
            answer.advice.append(
                "Ask an administrator whether kfleet runs, and for the right to get workloads."
            )
        return answer
    if has_quota(workload):
        answer = _with_quota(job, workload, waited)
    else:
        answer = _without_quota(evidence, workload, waited, now)
    answer.details[:0] = _why_requeued(evidence, workload)
    answer.details += describe_charge(job)
    if job.estimate and (job.state is State.RACING or not has_quota(workload)):
        answer.details.append(describe_start(job.estimate, now))
    return answer


def _why_requeued(evidence: Evidence, workload: Workload) -> list[str]:
    evicted = find_condition(workload, EVICTED)
    if evicted is None or evicted["status"] != "True":
        return []
    message = evicted["message"]
    if evicted["reason"] == NO_ROOM_EVICTION:
        return [
            f"It gave its quota back before it started: {_sentence(message)}",
            "That was no preemption, and does not count as an attempt.",
        ]
    cause = reword_preemption(message, evidence.preemptors)
    return [f"It was put back in the queue: {_sentence(cause)}"]


def _without_quota(evidence: Evidence, workload: Workload, waited: str, now: float) -> Explanation:
    job = evidence.job
    reason = _reason_without_quota(job, workload, now)
    answer = Explanation(
        waiting_headline(waited, reason), [_sentence(reason), *_who_is_ahead(evidence)]
    )
    answer.workers = job.estimate.workers if job.estimate else {}
    if find_cause(reason, Code.NO_LOCAL_QUEUE):
        answer.advice += filter(None, [suggest(job.queue, evidence.queues)])
    answer.advice += advice_for(reason, job)
    return answer


def _reason_without_quota(job: Summary, workload: Workload, now: float) -> str:
    if missing := annotations_of(workload).get(keys.MISSING_PRIORITY_CLASS):
        return Code.NO_PRIORITY_CLASS(name=missing)
    until = (status_of(workload).get("requeueState") or {}).get("requeueAt")
    if until and parse_time(until) > now:
        return f"It backs off, and is tried again in {format_age(parse_time(until) - now)}"
    return job.reason or "It has not been considered yet"


def _with_quota(job: Summary, workload: Workload, waited: str) -> Explanation:
    pending = [check for check in checks_of(workload) if check["state"] != "Ready"]
    messages = [job.history.with_codes(check.get("message", "")) for check in pending]
    if job.state is State.RACING or any(find_cause(text, Code.AWAITS_WORKER) for text in messages):
        answer = Explanation(f"{waited}. It has quota here, and needs a worker to admit it.")
        unanswered = dict.fromkeys(job.placement.nominated, "has not answered yet")
        answer.workers = unanswered | job.history.reasons
        reasons = list(answer.workers.values())
        answer.details += _storage_tie(job, messages)
    else:
        answer = Explanation(f"{waited}. It has quota, and waits for its admission checks.")
        reasons = [text or "it has not answered yet" for text in messages]
        answer.details = [
            f"Check {check['name']} is {check['state']}: {_sentence(reason)}"
            for check, reason in zip(pending, reasons, strict=True)
        ]
    answer.advice = [line for reason in reasons for line in advice_for(reason, job)]
    return answer


def _storage_tie(job: Summary, messages: list[str]) -> list[str]:
    """Returns what the manager's messages say about storage that keeps the job on one worker."""
    for message in messages:
        if tie := find_cause(message, Code.STORAGE_TIE):
            return [*tie.values]
    if job.placement.rejections or not job.history.reasons:
        return []
    # Release 0.1.0 stores no codes, so whatever follows the last worker's reason is shown as it is.
    last = f"{list(job.history.reasons.values())[-1]}. "
    return [rest for message in messages if (rest := message.partition(last)[2])][:1]


def _parked(evidence: Evidence, now: float) -> Explanation:
    job = evidence.job
    if job.placement.is_held_after_restore:
        return _held_after_restore(job)
    answer = Explanation(
        f"Job {job.name} fits no worker, and is parked until one can run it.",
        ["Waiting for other jobs to end will not help."],
        job.history.reasons,
    )
    texts = (_dispatch_message(job), pending_reason(job.workload) if job.workload else "")
    messages = [job.history.with_codes(text) for text in texts]
    if waits := wait_for_files(messages):
        headline = f"Job {job.name} waits for its files, and takes no quota."
        return Explanation(headline, [_sentence(waits)], advice=advice_for(waits, job))
    if job.placement.rejections:
        due = next(filter(None, (find_cause(text, Code.PARKED_UNTIL) for text in messages)), None)
        when = f"in {format_age(max(0, parse_time(due.values[0]) - now))}" if due else "later"
        answer.headline = f"No worker can run job {job.name}, so it is parked."
        answer.details = [f"It holds no quota, and is tried again {when}."]
        causes = job.placement.rejections.values()
        if all(find_cause(cause, Code.CHARGE_EXCEEDS_QUOTA) for cause in causes):
            answer.headline = (
                f"Job {job.name} is parked: with the workers' defaults, "
                "it exceeds its queue's quota."
            )
    answer.details += _storage_tie(job, messages)
    answer.advice = [line for why in answer.workers.values() for line in advice_for(why, job)]
    return answer


def _held_after_restore(job: Summary) -> Explanation:
    answer = Explanation(
        f"Job {job.name} is held, because {job.placement.unknown_fate} was restored from a backup.",
        ["No worker in reach has the job, so it is not known whether it has run already."],
    )
    answer.advice += [
        f"If it has run, or is no longer wanted, cancel it: {job.hint('cancel')}",
        f"Otherwise ask an administrator to release it: {hint('cluster', 'restored')}",
    ]
    return answer


def _who_is_ahead(evidence: Evidence) -> Iterator[str]:
    position, own = evidence.job.position, evidence.ahead
    if position is None:
        return
    line = f"It is number {position.place} of {position.total} in ClusterQueue"
    yield f"{line} {position.cluster_queue}."
    named = own[:MAX_NAMED_AHEAD]
    if len(own) > len(named):
        named.append(f"{len(own) - len(named)} more of this namespace")
    if (others := position.place - 1 - len(own)) > 0:
        named.append(f"{others} of other namespaces")
    if named:
        yield f"Ahead of it: {', '.join(named)}."


def _placed(evidence: Evidence, now: float) -> Explanation:
    job, winner = evidence.job, evidence.job.placement.winner
    since = f", where it was placed {format_age(now - winner.since)} ago" if winner else ""
    answer = Explanation(f"Job {job.name} is {job.state.lower()}{_where(job)}{since}.")
    # The check's first sentence names the worker, as the headline does. The rest is shown as it is.
    answer.details += filter(None, [_dispatch_message(job).partition(". ")[2]])
    answer.advice += advice_for(job.history.with_codes(_dispatch_message(job)), job)
    _add_pod_trouble(answer, evidence)
    if job.state is State.STARTING and not answer.details:
        answer.details.append("Its pods are not all up yet, and none reports a problem.")
    answer.details += describe_charge(job)
    return answer


def _spreading(evidence: Evidence, now: float) -> Explanation:
    """Explains an array with tasks on workers, and why its other tasks wait."""
    job = evidence.job
    state = "out of reach" if job.state is State.WORKER_LOST else job.state.lower()
    answer = Explanation(f"Job {job.name} is {state}{_where(job)}.")
    _add_pod_trouble(answer, evidence)
    if not (job.progress and job.progress.counts()["waiting"]):
        return answer
    if is_throttled(job):
        answer.details.append(
            f"The others wait, as its parallelism allows {job.throttle} at a time."
        )
    elif job.spread and (waiting := job.spread.waiting) and not job.placement.winner:
        answer.workers = job.history.reasons
        reason = "" if has_quota(waiting) else pending_reason(waiting)
        answer.details.append(_sentence(f"the others wait for room{reason and ': '}{reason}"))
        reasons = [reason, *answer.workers.values()]
        answer.advice += [line for why in reasons for line in advice_for(why, job)]
    return answer


def _stopping(evidence: Evidence, now: float) -> Explanation:
    job = evidence.job
    evicted = find_condition(job.workload or {}, EVICTED) or {}
    cause = evicted.get("message", "The Workload is deactivated")
    if job.placement.phase == "Stopping" and job.history.attempts:
        cause = job.history.attempts[-1].get("message", cause)
    if is_deleting(job.job):
        cause = "It is being deleted"
    elif is_cancelled(job.job):
        cause = "It was cancelled"
    cause = reword_preemption(cause, evidence.preemptors)
    details = [_sentence(cause), "It holds its quota until its pods have stopped."]
    return Explanation(f"Job {job.name} is stopping{_where(job)}.", details)


def _worker_lost(evidence: Evidence, now: float) -> Explanation:
    job, winner = evidence.job, evidence.job.placement.winner
    lost_for = format_age(now - (winner.lost_at or now)) if winner else "a while"
    answer = Explanation(
        f"Job {job.name} is on worker {job.worker}, which has been out of reach for {lost_for}.",
        ["It may still be running there.", *filter(None, [_dispatch_message(job)])],
    )
    answer.advice.append(
        "Wait for the worker to return. If it is gone for good, ask an administrator to release "
        f"its jobs: {hint('cluster', 'lost', job.worker)}"
    )
    return answer


def _inactive(evidence: Evidence, now: float) -> Explanation:
    job, workload = evidence.job, evidence.job.workload or {}
    resume = hint("resume", "workload", name_of(workload), namespace=job.namespace)
    if job.state is State.PAUSED:
        answer = Explanation(f"Job {job.name} is paused: someone has made its Workload inactive.")
    else:
        cause = (find_condition(workload, EVICTED) or {}).get("message", "")
        answer = Explanation(f"Job {job.name} was taken out of its queue.", [_sentence(cause)])
        answer.advice += advice_for(cause, job)
    answer.advice.append(f"To queue this job again, ask an administrator to run: {resume}")
    return answer


def _cancelled(evidence: Evidence, now: float) -> Explanation:
    cause = why_to_cancel(evidence.job.job)
    return Explanation(
        f"Job {evidence.job.name} was cancelled.", [_sentence(cause)] if cause else []
    )


def _ended(evidence: Evidence, now: float) -> Explanation:
    job, run = evidence.job, evidence.run
    if job.state is State.SUCCEEDED:
        return Explanation(f"Job {job.name} succeeded{_where(job)}, with exit code 0.")
    code = f", with exit code {run.exit_code}" if run and run.exit_code else ""
    outcome = job.job_kind.outcome(job.job)
    answer = Explanation(f"Job {job.name} failed{_where(job)}{code}.")
    if outcome and outcome.message:
        answer.details.append(_sentence(outcome.message))
        answer.advice += advice_for(outcome.message, job)
    if run is not None and not (run.pods or run.deleted):
        answer.details.append("Its pods are gone, and their exit codes with them.")
    _add_pod_trouble(answer, evidence)
    return answer


def _add_pod_trouble(answer: Explanation, evidence: Evidence) -> None:
    answer.details += describe_transfers(evidence.run.pods if evidence.run else [])
    troubles = pod_trouble(evidence.run.pods_not_in_deleted if evidence.run else [], evidence.job)
    answer.details += [_sentence(what) for what, _ in troubles]
    answer.advice += [advice for _, advice in troubles if advice]
    for what, advice in deleted_pod_trouble(evidence.run, evidence.job) if evidence.run else ():
        answer.details.append(what)
        answer.advice += filter(None, [advice])
    if troubles or evidence.job.all_pods_run:
        return
    # Events show what a pod's status does not, such as a volume that cannot be mounted.
    warnings = {event["reason"]: event for event in evidence.events if event["type"] == "Warning"}
    for warning in list(warnings.values())[-_MAX_WARNINGS:]:
        what = f"{warning['reason']} on {warning['object']}"
        answer.details.append(f"Warning {what}: {warning['message']}")
        answer.advice += advice_for(warning["message"], evidence.job)


def _describe_attempt(entry: Json, evidence: Evidence) -> str:
    line = f"{entry.get('attempt')}: on {entry.get('worker')} from {entry.get('started')}"
    if "ended" in entry:
        code = evidence.exit_codes.get(entry.get("attempt", 0))
        line += f" to {entry['ended']}" + (f", exit code {code}" if code else "")
        message = reword_preemption(str(entry.get("message")), evidence.preemptors)
        return f"{line}, {entry.get('reason')}: {message}"
    return f"{line}, {evidence.job.state.lower()}"


def _dispatch_message(job: Summary) -> str:
    """Returns the message of the admission check through which the manager dispatches the job."""
    checks = checks_of(job.workload or {})
    own = (check.get("message", "") for check in checks if check["name"] == job.placement.check)
    return next(own, "")


def _where(job: Summary) -> str:
    if "," in job.worker:
        return f" on workers {job.worker.replace(',', ', ')}"
    return f" on worker {job.worker}" if job.worker else ""


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('. ')}."


_EXPLAINERS = {
    State.QUEUED: _waiting,
    State.PARKED: _parked,
    State.RACING: _waiting,
    State.STARTING: _placed,
    State.RUNNING: _placed,
    State.STOPPING: _stopping,
    State.WORKER_LOST: _worker_lost,
    State.PAUSED: _inactive,
    State.DEACTIVATED: _inactive,
    State.SUCCEEDED: _ended,
    State.FAILED: _ended,
    State.CANCELLED: _cancelled,
}
