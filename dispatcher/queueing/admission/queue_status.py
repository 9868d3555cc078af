"""Writes the status of queues and cohorts, and the finalizer of whatever is in use.

The first change after a quiet period is written with a short delay, so that the write does not
compete with the start of the job that caused it. Later changes are batched, one write an interval.
"""

from dispatcher.api.actions import Action, RequeueAfter
from dispatcher.controller.declaration import (
    Channel,
    Controller,
)
from dispatcher.scheduler.objects.admitter import Admitter, Step
from dispatcher.scheduler.objects.queue_status import (
    WITH_FINALIZER,
    decide_finalizer,
    decide_status,
    figures_of,
    out_of_date,
)
from dispatcher.scheduler.objects.workload_cache import Subject

_FIRST_DELAY = 0.25


class QueueStatusWriter:
    def __init__(self, admitter: Admitter, interval: float) -> None:
        self._out_of_date: Channel[Subject] = Channel()
        self._admitter = admitter
        self._interval = interval
        self._written_at: dict[Subject, float] = {}
        self._noticed_at: dict[Subject, float] = {}
        self._due = Step()

    def controller(self) -> Controller[Subject]:
        return Controller("queue-status", self._decide, [self._out_of_date], concurrency=4)

    def follow(self, step: Step) -> None:
        """Enqueues what a cycle has changed, but not until the scheduler has read every object."""
        self._due.touched |= step.touched
        self._due.quota_changed |= step.quota_changed
        if self._admitter.caught_up:
            due, self._due = self._due, Step()
            for subject in out_of_date(self._admitter, due):
                self._out_of_date.send(subject)

    def _decide(self, subject: Subject, now: float) -> list[Action]:
        kind, key = subject
        if self._admitter.view.store(kind).get(key) is None:
            self._written_at.pop(subject, None)
            self._noticed_at.pop(subject, None)
            return []
        if not self._admitter.caught_up:
            # The unread objects will cause another cycle, and `follow` will enqueue it again.
            self._due.touched.add(subject)
            return []
        # This write comes back as a change, which enqueues the key again for its status.
        if kind in WITH_FINALIZER and (finalizer := decide_finalizer(self._admitter, subject)):
            return finalizer
        for began, wait in (
            (self._noticed_at.setdefault(subject, now), min(_FIRST_DELAY, self._interval / 4)),
            (self._written_at.get(subject, 0.0), self._interval),
        ):
            if 0 <= now - began < wait:
                return [RequeueAfter(began + wait - now)]
        del self._noticed_at[subject]
        figures = figures_of(self._admitter, subject)
        actions = decide_status(self._admitter, subject, figures, now) if figures else []
        if actions:
            self._written_at[subject] = now
        return actions
