"""Keeps the forecast up to date with the workers, and answers its questions about jobs."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from dispatcher.api.kinds import LEASE, NAMESPACE, WORKLOAD, Kind
from dispatcher.api.metadata.claims import CLAIM_HOME
from dispatcher.api.objects import annotations_of, key_of, status_of
from dispatcher.api.placement import UnreadablePlacementError
from dispatcher.api.types import Workload
from dispatcher.api.workloads import by_owner, owner_value
from dispatcher.integrations.old_operators import OPERATOR_POD, changes_verdict
from dispatcher.multicluster.clusters.agent_report import read_report
from dispatcher.multicluster.clusters.quotas import QUEUE_KINDS
from dispatcher.multicluster.core.dispatch import Dispatch, load_dispatch
from dispatcher.multicluster.core.remote_objects import remotes_on
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.forecast.jobs import constraints_of, placement_rules, time_limit_of
from dispatcher.multicluster.forecast.node_questions import NodeQuestions
from dispatcher.multicluster.forecast.workers import queue_on, read_options, read_worker
from dispatcher.multicluster.handlers import SET_UP_KINDS, dispatch_fields_of
from dispatcher.multicluster.nomination.file_waits import awaiting
from dispatcher.scheduler.fleet.forecast import Forecast
from dispatcher.scheduler.fleet.model import NodeRoom, Options
from dispatcher.scheduler.model import Amounts, Key
from dispatcher.scheduler.objects.read.workloads import read_usage


class ForecastSource:
    """Owns the manager's `Forecast`, feeds it changes, and is its `FleetSource`.

    Each `on_` method returns None if admission need not react to the change. Otherwise a scheduling
    cycle is due, and the method returns the Workloads that admission must read again, if any.
    """

    def __init__(self, view: Callable[[], DispatchView]) -> None:
        self._view = view
        self.forecast = Forecast(self)
        self.nodes = NodeQuestions(view, self.forecast)

    def on_worker_state(self, name: str) -> Sequence[tuple[str, str]]:
        """Handles a worker that was added or removed, or whose health or watches have changed."""
        if worker := self._view().workers.get(name):
            self.forecast.set_worker(read_worker(worker))
        else:
            self.forecast.remove_worker(name)
            self.nodes.remove_worker(name)
        self.forecast.options_changed()
        return ()

    def on_worker_change(
        self, name: str, kind: Kind, old: Any, new: Any
    ) -> Sequence[tuple[str, str]] | None:
        worker = self._view().workers.get(name)
        if worker is None or not worker.is_synced:
            return None
        if kind is LEASE and (old and read_report(old)) != (new and read_report(new)):
            self.forecast.options_changed()
        elif kind not in QUEUE_KINDS:
            return None
        elif (old or {}).get("spec") != (new or {}).get("spec"):
            self.on_worker_state(name)
        elif kind.namespaced:
            return None
        else:
            self.forecast.set_worker(read_worker(worker))
        return ()

    def on_manager_change(self, kind: Kind, old: Any, new: Any) -> Sequence[tuple[str, str]] | None:
        view = self._view()
        if kind in SET_UP_KINDS:
            changed = dispatch_fields_of(kind, old) != dispatch_fields_of(kind, new)
        elif kind is NAMESPACE:
            changed = not (old and new) or annotations_of(old) != annotations_of(new)
        elif kind is OPERATOR_POD:
            changed = changes_verdict(old, new)
        elif kind is CLAIM_HOME or (view.settings.job_kind_of(old) and awaiting(view, old, new)):
            changed = True
        elif new and view.settings.job_kind_of(new):
            if old and placement_rules(old) == placement_rules(new) and old["spec"] == new["spec"]:
                return None
            owner = owner_value(kind.name, *key_of(new))
            return view.manager.store(WORKLOAD).keys_in(by_owner, owner) or None
        else:
            changed = False
        if changed:
            self.forecast.options_changed()
        return () if changed else None

    # What admission and the forecast ask.

    def describe(self, workload: Workload) -> tuple[Hashable, float]:
        dispatch = self._load(workload)
        return (constraints_of(dispatch), time_limit_of(dispatch)) if dispatch else (None, math.inf)

    def options(self, key: Key, charged: Sequence[str], now: float) -> Options:
        view = self._view()
        dispatch = self._load(view.manager.get(WORKLOAD, *key))
        # Like jobs share these options, so those of a job that has just gone must expire soon.
        if dispatch is None:
            return Options(connecting=True, valid_until=now + 1)
        return read_options(view, dispatch, tuple(charged), now)

    def admission_on(self, key: Key, worker: str) -> tuple[str, Amounts | None]:
        view = self._view()
        state, dispatch = view.worker(worker), self._load(view.manager.get(WORKLOAD, *key))
        if dispatch is None:
            return "", None
        if dispatch.placement.winner:
            remote = remotes_on(view.settings, state, key, dispatch.uid).get(dispatch.run)
            workload = remote.workload if remote else None
            if workload and (admission := status_of(workload).get("admission")):
                return admission["clusterQueue"], read_usage(workload)
        local_queue = dispatch.workload["spec"].get("queueName", "")
        return queue_on(view, state, key.namespace, local_queue) or "", None

    def node_room(
        self, key: Key, worker: str, now: float, flavors: Sequence[str]
    ) -> NodeRoom | None:
        return self.nodes.room(key, worker, now, flavors)

    def ask_about_nodes(self, key: Key, worker: str, now: float, flavors: Sequence[str]) -> bool:
        return self.nodes.ask(key, worker, now, flavors)

    def _load(self, workload: Workload | None) -> Dispatch | None:
        try:
            return load_dispatch(self._view(), workload) if workload else None
        except UnreadablePlacementError:
            return None
