"""Lays out a job's waits, latest race and attempts as spans of time, in a row for each cluster."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import status_of
from dispatcher.api.types import Workload
from dispatcher.api.workloads import ADMITTED, FINISHED, QUOTA_RESERVED
from kfleet.client.jobs.spread import Spread
from kfleet.client.jobs.summary import State, Summary

QUEUE_ROW = "In the queue"
LOCAL_ROW = "This cluster"

_Look = Literal["waiting", "racing", "running", "stopped", "lost", "succeeded", "failed"]
_LOOKS: dict[State, _Look] = {
    State.STARTING: "running",
    State.RUNNING: "running",
    State.SUCCEEDED: "succeeded",
    State.FAILED: "failed",
    State.STOPPING: "stopped",
    State.WORKER_LOST: "lost",
}


@dataclass(frozen=True, slots=True)
class Span:
    """One bar of the timeline. `look` chooses its colour on the page."""

    row: str
    look: _Look
    start: float
    end: float | None
    """It is None while the span lasts."""
    text: str


def build_timeline(job: Summary, exit_codes: Mapping[int, int]) -> list[Span]:
    """Returns the spans in the order of their start. `exit_codes` is keyed by attempt."""
    if job.spread:
        return _spread_timeline(job, job.spread)
    runs = _attempts(job, exit_codes) or _only_run(job)
    spans = [*_waits(job, runs), *_race(job, runs), *runs]
    return sorted(spans, key=lambda span: span.start)


def _spread_timeline(job: Summary, spread: Spread) -> list[Span]:
    """Returns the first wait, and one span for each worker from its first chunk to its last."""
    progress, spans = job.read_progress(), []
    opened = {chunk.run: chunk.since for chunk in spread.chunks}
    lost = {chunk.worker for chunk in spread.lost}
    for worker in sorted({run.worker for run in spread.runs}):
        runs = [run for run in spread.runs if run.worker == worker]
        workloads = [spread.workloads.get(run.uid) for run in runs]
        starts = [opened.get((run.uid, run.attempt)) for run in runs]
        starts += [_since(workload, QUOTA_RESERVED) for workload in workloads]
        start = min(filter(None, starts), default=job.created)
        counts = progress.counts(worker) if worker in progress.workers else {}
        text = ", ".join(f"{count} {name}" for name, count in counts.items() if count) or "No task"
        if any(run.is_open for run in runs) and not job.state.has_ended:
            spans.append(Span(worker, "lost" if worker in lost else "running", start, None, text))
            continue
        end = max([start, *(_since(workload, FINISHED) or start for workload in workloads)])
        spans.append(
            Span(worker, "failed" if counts.get("failed") else "succeeded", start, end, text)
        )
    spans.sort(key=lambda span: span.start)
    return [*_waits(job, spans[:1])[:1], *spans]


def _attempts(job: Summary, exit_codes: Mapping[int, int]) -> list[Span]:
    spans = []
    for entry in job.history.attempts:
        start, worker = _moment(entry.get("started")), str(entry.get("worker"))
        if start is None:
            continue
        title = f"Attempt {entry.get('attempt')}"
        if "ended" in entry:
            if code := exit_codes.get(entry.get("attempt", 0)):
                title += f", exit code {code}"
            text = f"{title}: {entry.get('reason')}: {entry.get('message')}"
            spans.append(Span(worker, "stopped", start, _moment(entry["ended"]) or start, text))
        else:
            spans.append(_latest_run(job, worker, start, title))
    return spans


def _only_run(job: Summary) -> list[Span]:
    """Returns the one run of a job with no history: it runs here, or its Workload is gone."""
    start = _since(job.workload, ADMITTED) or _moment(status_of(job.job).get("startTime"))
    if start is None or not (job.state in _LOOKS or job.state.has_ended):
        return []
    return [_latest_run(job, job.worker or LOCAL_ROW, start, "Its run")]


def _latest_run(job: Summary, row: str, start: float, title: str) -> Span:
    end = max(start, _end_of(job)) if job.state.has_ended else None
    return Span(row, _LOOKS.get(job.state, "stopped"), start, end, f"{title}: {job.state}")


def _waits(job: Summary, runs: list[Span]) -> list[Span]:
    spans = []
    since: float | None = job.created
    for run in runs:
        if since is not None:
            text = f"Waited in {job.queue}"
            spans.append(Span(QUEUE_ROW, "waiting", min(since, run.start), run.start, text))
        since = run.end
    if since is not None and not (runs and job.state.has_ended):
        end = max(since, _end_of(job)) if job.state.has_ended else None
        spans.append(Span(QUEUE_ROW, "waiting", since, end, f"{job.state} in {job.queue}"))
    return spans


def _race(job: Summary, runs: list[Span]) -> list[Span]:
    """Returns a span for each worker in the latest race. Earlier races are not recorded."""
    placement, reasons = job.placement, job.history.reasons
    start = placement.racing_since or _since(job.workload, QUOTA_RESERVED)
    if start is None:
        return []
    # The quota may date from an earlier attempt.
    start = max([start, *(run.end or start for run in (runs[:-1] if placement.winner else runs))])
    if placement.nominated and not job.state.has_ended:
        return [
            Span(worker, "racing", start, None, f"Racing: {reasons.get(worker, 'no answer yet')}")
            for worker in placement.nominated
        ]
    if not (runs and placement.winner):
        return []
    won = runs[-1]
    texts = {worker: f"Did not win: {reason}" for worker, reason in reasons.items()}
    return [
        Span(worker, "racing", min(start, won.start), won.start, text)
        for worker, text in (texts | {won.row: "Won the race"}).items()
    ]


def _end_of(job: Summary) -> float:
    conditions = status_of(job.job).get("conditions") or ()
    changes = (_moment(condition.get("lastTransitionTime")) or 0.0 for condition in conditions)
    return _since(job.workload, FINISHED) or max(changes, default=0.0)


def _since(workload: Workload | None, condition_type: str) -> float | None:
    condition = find_condition(workload or {}, condition_type) or {}
    is_true = condition.get("status") == "True"
    return _moment(condition.get("lastTransitionTime")) if is_true else None


def _moment(text: object) -> float | None:
    try:
        return parse_time(text) if isinstance(text, str) else None
    except ValueError:
        return None
