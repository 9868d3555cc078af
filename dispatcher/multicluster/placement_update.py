"""Gathers one reconcile's changes to the manager's Workload into a single compare-and-swap."""

from functools import cached_property

from dispatcher.api.actions import RequeueAfter, event, update_status
from dispatcher.api.conditions import MAX_MESSAGE, find_condition
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import status_of
from dispatcher.api.placement import Placement, copy_placement, write_placement
from dispatcher.api.reports.history import History, read_history, write_history
from dispatcher.api.types import MutableAdmissionCheckState, MutableWorkload, Workload
from dispatcher.api.workloads import PLACEMENT, admit_if_ready, set_check
from dispatcher.multicluster.core.dispatch import Dispatch, editable_assignments, editable_check
from dispatcher.multicluster.core.steps import Step
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.nomination.candidates import (
    Candidates,
    find_candidates,
    is_nominated_externally,
)

_MAX_REASONS_SHOWN = 40


class PlacementUpdate:
    """The changes that one reconcile makes to a Workload's placement, check and history.

    Transitions edit the Workload and its placement in place. `steps` then returns what to write.
    """

    def __init__(
        self, view: DispatchView, dispatch: Dispatch[MutableWorkload], stored: Workload, now: float
    ) -> None:
        dispatch.placement = copy_placement(dispatch.placement)
        self.view = view
        self.dispatch = dispatch
        self.now = now
        self.stored = stored
        """The Workload as it was before this reconcile."""
        self.before: list[Step] = []
        """Steps that must succeed before the Workload is written."""
        self.after: list[Step] = []
        self._requeues: list[Step] = []
        self._history: History | None = None

    @property
    def history(self) -> History:
        if self._history is None:
            self._history = read_history(self.stored)
        return self._history

    @property
    def check(self) -> MutableAdmissionCheckState | None:
        """The dispatch check, to be edited in place."""
        return editable_check(self.dispatch.workload, self.dispatch.check)

    @cached_property
    def candidates(self) -> Candidates:
        return find_candidates(self.view, self.dispatch)

    def set_message(self, message: str, state: str | None = None) -> None:
        """Sets the dispatch check's message, and its state if one is given."""
        if check := self.check:
            set_check(check, state or check["state"], message[:MAX_MESSAGE], self.now)

    def emit_event(self, reason: str, message: str, *, warning: bool = False) -> None:
        """Has an Event emitted on the user's job, once the Workload is written."""
        job, job_kind = self.dispatch.job, self.dispatch.job_kind
        if job and job_kind:
            self.after.append(event(job_kind.kind, job, reason, message, warning=warning))

    def requeue_after(self, after: float) -> None:
        self._requeues.append(RequeueAfter(after))

    def withdraw_race(self) -> None:
        """Clears the nominations, so that the workers' remote Workloads are deleted."""
        placement = self.dispatch.placement
        placement.nominated, placement.turn = [], 0
        placement.preempting = placement.head_start = ""
        placement.racing_since = placement.nominated_at = placement.preempting_since = None
        placement.declined_since = None

    def steps(self) -> list[Step]:
        workload, placement = self.dispatch.workload, self.dispatch.placement
        if find_condition(workload, PLACEMENT) or placement != Placement(check=placement.check):
            write_placement(workload, placement, self.now)
            self._display()
        if self._history is not None:
            write_history(workload, self._history, self.now)
        if (self.dispatch.check or {}).get("state") == "Ready":
            for assignment in editable_assignments(workload):
                if assignment.get("delayedTopologyRequest") == "Pending":
                    assignment["delayedTopologyRequest"] = "Ready"
        if self.view.settings.admits and placement.phase == "Placed":
            admit_if_ready(workload, self.now)
        write = update_status(WORKLOAD, self.stored, workload)
        return [*self._requeues, *self.before, *write, *self.after]

    def _display(self) -> None:
        """Shows the placement in Kueue's `clusterName` and `nominatedClusterNames`.

        Kueue's webhook accepts a cluster name only if it is among the stored nominations.
        """
        placement, stored = self.dispatch.placement, status_of(self.stored)
        shown = self.dispatch.workload["status"]
        winner = placement.winner
        if self.dispatch.is_over and winner and winner.stopping_since is None:
            return
        shown.pop("clusterName", None)
        if self._awaits_dispatcher():
            return
        shown.pop("nominatedClusterNames", None)
        if placement.nominated:
            shown["nominatedClusterNames"] = placement.nominated
        elif winner and winner.stopping_since is None:
            accepted = stored.get("nominatedClusterNames") or [stored.get("clusterName", "")]
            if winner.worker in accepted:
                shown["clusterName"] = winner.worker
            else:
                shown["nominatedClusterNames"] = [winner.worker]

    def _awaits_dispatcher(self) -> bool:
        """An external dispatcher owns the nominations, except while a winner has the job."""
        winner = self.dispatch.placement.winner
        is_open = winner is None or winner.stopping_since is not None
        return is_open and is_nominated_externally(self.view, self.dispatch)


def list_reasons(reasons: dict[str, str]) -> str:
    """Formats each worker's reason for not running the job, for a condition's message."""
    shown = [f"{worker}: {reason}" for worker, reason in reasons.items()][:_MAX_REASONS_SHOWN]
    if len(reasons) > len(shown):
        shown.append(f"and {len(reasons) - len(shown)} more")
    return "; ".join(shown)
