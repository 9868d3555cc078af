"""Keeps charging a queue for a Workload that was deleted before its pods were gone.

A remote Workload has no finalizer, because that would cost every job a write. So the garbage
collector removes it at once when someone deletes its job on the worker.
"""

from collections.abc import Callable
from functools import partial

from dispatcher.api.objects import Key
from dispatcher.controller.declaration import Channel, Controller
from dispatcher.controller.executor import Context
from dispatcher.jobframework.pods.remaining import pods_of
from dispatcher.queueing.guards import ConfirmPodsGone, Guarded, QuotaExecutor
from dispatcher.scheduler.objects.admitter import Admitter


class _StopCharging:
    """The action that gives the deleted Workload's quota back to its queue."""


def removed_workloads_controller(
    admitter: Admitter, removed: Channel[Key], request_cycle: Callable[[], None]
) -> Controller[Key]:
    def decide(key: Key, _now: float) -> list[ConfirmPodsGone | _StopCharging]:
        workload = admitter.removed.get(key)
        pods = pods_of(workload) if workload else None
        return [ConfirmPodsGone(pods), _StopCharging()] if pods else []

    executor = partial(_ChargeExecutor, admitter, request_cycle)
    return Controller("removed-workloads", decide, [removed], executor=executor)


class _ChargeExecutor(QuotaExecutor):
    def __init__(
        self, admitter: Admitter, request_cycle: Callable[[], None], context: Context[Key]
    ) -> None:
        super().__init__(context)
        self._admitter = admitter
        self._request_cycle = request_cycle

    async def perform(self, key: Key, action: Guarded | _StopCharging) -> None:
        if isinstance(action, _StopCharging):
            self._admitter.stop_charging(key)
            self._request_cycle()
        else:
            await super().perform(key, action)
