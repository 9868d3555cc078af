"""The controllers that watch the managers' Leases, and that renew the agent's own."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeAlias

from dispatcher.api import keys
from dispatcher.api.kinds import LEASE, WORKLOAD, Kind
from dispatcher.api.store import Stored
from dispatcher.api.types import Object
from dispatcher.controller.declaration import Controller, Watch, parsed
from dispatcher.integrations.kind import JobKind
from dispatcher.multicluster.clusters.agent_report import AgentReport
from dispatcher.multicluster.fencing.fence import AGENT_LEASE
from dispatcher.multicluster.fencing.fence_agent import (
    FenceView,
    by_fencing_manager,
    decide_fence,
    decide_heartbeat,
    observe_lease,
)
from dispatcher.server.process import Process

_FENCE_LABEL = keys.FENCE_EPOCH.encode()


FencedHandler: TypeAlias = Callable[[Kind, Object | None, Object | None], Iterable[str]]


class Fence:
    """Declares the agent's fence and heartbeat controllers, and owns their shared `FenceView`."""

    def __init__(
        self, process: Process, job_kinds: tuple[JobKind, ...], report: AgentReport | None
    ) -> None:
        interval = process.configuration.kfleet.heartbeat_interval
        self._view = FenceView(process.cluster.view, job_kinds, process.namespace, interval)
        self._view.disabled_job_kinds = process.disabled_job_kinds
        if report is not None:
            self._view.report = report
        self._monotonic = process.clock.monotonic
        self._started = self._monotonic()

    def current_view(self) -> FenceView:
        self._view.uptime = self._monotonic() - self._started
        return self._view

    def fence_controller(self) -> Controller[str]:
        """Stops a manager's fenced jobs when its Lease expires. A key is the manager's ID."""
        return Controller(
            "fence",
            lambda manager, now: decide_fence(self.current_view(), manager, now),
            [
                # A standby times the Leases too, so that a takeover does not extend them.
                Watch(LEASE, self._time_lease, namespace=self._view.namespace, on_standby=True),
                *self.watch_fenced(lambda _, old, new: by_fencing_manager(new or old or {})),
            ],
        )

    def heartbeat_controller(self) -> Controller[str]:
        """Renews the Lease that tells managers that this worker has an agent."""
        return Controller(
            "heartbeat",
            lambda _, now: decide_heartbeat(self.current_view(), now),
            [Watch(LEASE, namespace=self._view.namespace)],
            on_start=lambda: [AGENT_LEASE],
            concurrency=1,
        )

    def watch_fenced(self, handler: FencedHandler) -> list[Watch[str]]:
        """Calls `handler(kind, old, new)` for the Leases, Workloads and jobs that are fenced."""

        def changed(kind: Kind, old: Stored | None, new: Stored | None) -> Iterable[str]:
            return parsed(partial(handler, kind))(old, new) if _is_fenced(new or old) else ()

        return [
            Watch(LEASE, partial(changed, LEASE), namespace=self._view.namespace),
            Watch(WORKLOAD, partial(changed, WORKLOAD)),
            *(
                Watch(job_kind.kind, partial(changed, job_kind.kind), optional=job_kind.has_crd)
                for job_kind in self._view.job_kinds
            ),
        ]

    def _time_lease(self, old: Stored | None, new: Stored | None) -> list[str]:
        if new and _is_fenced(new):
            observe_lease(self.current_view(), old.load() if old else None, new.load())
        return []


def _is_fenced(stored: Stored | None) -> bool:
    return stored is not None and _FENCE_LABEL in stored.raw
