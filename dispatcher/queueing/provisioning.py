"""The controllers of the ProvisioningRequest admission check: for Workloads, and for checks."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from dispatcher.api import keys
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    PROVISIONING_REQUEST,
    PROVISIONING_REQUEST_CONFIG,
    WORKLOAD,
)
from dispatcher.api.objects import Key, controller_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import Workload
from dispatcher.api.workloads import checks_of, is_finished
from dispatcher.controller.declaration import Controller, EventHandler, Watch
from dispatcher.controller.executor import REFUSED, Executor, Operation
from dispatcher.controller.informer import Informer
from dispatcher.controller.work_queue import K
from dispatcher.jobframework.provisioning.checks import (
    MADE_KINDS,
    decide_check,
    provisioning_checks,
)
from dispatcher.jobframework.provisioning.decision import (
    CreateForCheck,
    decide_provisioning,
    show_refusal,
)
from dispatcher.kube.errors import ApiError

_CONFLICTS_FROM_LAG = 5
_OURS = f"{keys.MANAGED}=true"


def provisioning_controllers(view: ClusterView) -> list[Controller[Any]]:
    """On a cluster with no provisioning check, they cost one look-up for each Workload change."""

    def checks(*_: object) -> list[str]:
        return list(provisioning_checks(view))

    def workloads_with_checks(*_: object) -> list[Key]:
        workloads = view.store(WORKLOAD)
        return [key for name in checks() for key in workloads.keys_in(_by_check, name)]

    def workload_changed(_: Stored | None, new: Stored | None) -> list[Key]:
        in_use = len(view.store(PROVISIONING_REQUEST)) or provisioning_checks(view)
        return [new.key] if new and in_use else []

    return [
        Controller(
            "provisioning",
            partial(decide_provisioning, view),
            [Watch(WORKLOAD, workload_changed), *_watches(workloads_with_checks, _owners)],
            executor=_ProvisioningExecutor,
        ),
        Controller(
            "provisioning-checks", partial(decide_check, view), _watches(checks), concurrency=1
        ),
    ]


def _watches(
    affected: Callable[..., list[K]], on_created: EventHandler[K] | None = None
) -> list[Watch[K]]:
    """`affected` gives the keys to reconcile when a check or config changes, or a CRD appears."""
    synced: set[Informer] = set()

    def on_state(informer: Informer) -> list[K]:
        if informer.store.synced == (informer in synced):
            return []
        synced.symmetric_difference_update({informer})
        return affected()

    return [
        Watch(ADMISSION_CHECK, affected),
        Watch(PROVISIONING_REQUEST_CONFIG, affected, optional=True, on_state=on_state),
        *(
            Watch(kind, on_created, labels=_OURS, optional=True, on_state=on_state)
            for kind in MADE_KINDS
        ),
    ]


class _ProvisioningExecutor(Executor[Key]):
    """Performs `CreateForCheck`: a create whose refusal is shown on the Workload's check."""

    async def perform(self, key: Key, action: Operation | CreateForCheck) -> None:
        if not isinstance(action, CreateForCheck):
            return await super().perform(key, action)
        try:
            await self.cluster.execute(action.create)
        except ApiError as error:
            # A name that stays taken belongs to someone else: the cache would have shown ours.
            taken = error.status == 409 and self.queue.failures(key) >= _CONFLICTS_FROM_LAG
            if taken or error.status in REFUSED:
                view, now = self.cluster.view, self.clock.time()
                writes = show_refusal(view, key, action, error.status, error.message, now)
                await self.perform_all(key, writes)
            raise


def _owners(old: Stored | None, new: Stored | None) -> Iterator[Key]:
    for stored in filter(None, (old, new)):
        owner = controller_of(stored.load())
        if owner and owner["kind"] == WORKLOAD.name:
            yield stored.key[0], owner["name"]


def _by_check(workload: Workload) -> list[str]:
    return [] if is_finished(workload) else [check["name"] for check in checks_of(workload)]
