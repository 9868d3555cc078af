"""Gives a standby replica the state of admission, from its own caches, when an estimate needs it.

It reads as the leader does, but never runs a scheduling cycle and never writes. It costs nothing
until the first request, and afterwards reads only what has changed.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Key
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.forecast.source import ForecastSource
from dispatcher.scheduler.objects.admitter import KINDS, Admitter
from dispatcher.scheduler.objects.settings import AdmissionSettings


class StandbyAdmission:
    def __init__(self, view: Callable[[], DispatchView], settings: AdmissionSettings) -> None:
        self._current_view = view
        self.view = view()
        self._source = ForecastSource(lambda: self.view)
        self.admitter = Admitter(self.view.manager, settings, self._source)
        self._versions: dict[Kind, dict[Key, str]] = {kind: {} for kind in KINDS}

    def catch_up(self, now: float) -> Iterator[None]:
        """Yields after each small piece of work."""
        view, forecast = self._current_view(), self._source.forecast
        # Only the leader follows the agents' heartbeats, so any agent that has one counts as live.
        workers = {
            name: replace(worker, agent_seen=view.uptime) for name, worker in view.workers.items()
        }
        self.view = replace(view, workers=workers, forecast=forecast)
        for kind in KINDS:
            self._observe_changes(kind)
            yield
        forecast.now = now
        for name in {**forecast.workers, **workers}:
            self._source.on_worker_state(name)
            yield
        while self.admitter.read_without_deciding(now):
            yield
        forecast.advance(now)
        forecast.take_notices()

    def _observe_changes(self, kind: Kind) -> None:
        """Jobs of the same second are read, and so queued, in the order of their names."""
        before = self._versions[kind]
        after = {stored.key: stored.resource_version for stored in self.view.manager.store(kind)}
        changed = [key for key, version in after.items() if before.pop(key, None) != version]
        self._versions[kind] = after
        for key in sorted((*before, *changed)):
            self.admitter.observe(kind, key)
