"""Runs the provisioning check's decisions: one controller for checks, and one for Workloads."""

import time
from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import Action
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    PROVISIONING_REQUEST,
    PROVISIONING_REQUEST_CONFIG,
    WORKLOAD,
)
from dispatcher.api.objects import Json, Key, controller_of
from dispatcher.api.store import Stored
from dispatcher.api.workloads import checks_of, is_finished
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.informer import Informer
from dispatcher.controller.runner import Controller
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
from dispatcher.server.process import Process

_REFUSED = (400, 403, 413, 422)
_CONFLICTS_FROM_LAG = 5


def setup(process: Process) -> None:
    if not process.admission:
        return
    cluster = process.cluster
    controller = ProvisioningController(cluster)
    made = [
        cluster.watch(each, labels=f"{keys.MANAGED}=true", optional=True) for each in MADE_KINDS
    ]
    configs = cluster.watch(PROVISIONING_REQUEST_CONFIG, optional=True)
    for informer in made:
        informer.on_change(controller.made_changed)
    for informer in (configs, cluster.watch(ADMISSION_CHECK)):
        informer.on_change(controller.set_up_changed)
    for informer in (configs, *made):
        informer.on_state(partial(controller.state_changed, informer))
    cluster.watch(WORKLOAD).on_change(controller.workload_changed)
    process.when_leading(controller.name, controller.run)
    process.when_leading(controller.checks.name, controller.checks.run)


class ProvisioningController(Controller[Key]):
    """Costs a cluster that has no provisioning check one look-up for each change of a Workload."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__("provisioning", cluster, partial(decide_provisioning, cluster.view))
        self.checks: Controller[str] = Controller(
            "provisioning-checks", cluster, partial(decide_check, cluster.view), concurrency=1
        )
        self._synced: set[Informer] = set()

    async def perform(self, key: Key, action: Action | CreateForCheck) -> None:
        if not isinstance(action, CreateForCheck):
            return await super().perform(key, action)
        try:
            await self.cluster.execute(action.create)
        except ApiError as error:
            # A name that stays taken is a stranger's, and not one that the cache has yet to show.
            taken = error.status == 409 and self.queue.failures(key) >= _CONFLICTS_FROM_LAG
            if taken or error.status in _REFUSED:
                view, now = self.cluster.view, time.time()
                for write in show_refusal(view, key, action, error.status, error.message, now):
                    await super().perform(key, write)
            raise

    def workload_changed(self, old: Stored | None, new: Stored | None) -> None:
        view = self.cluster.view
        if new and (len(view.store(PROVISIONING_REQUEST)) or provisioning_checks(view)):
            self.enqueue(new.key)

    def made_changed(self, old: Stored | None, new: Stored | None) -> None:
        for stored in filter(None, (old, new)):
            owner = controller_of(stored.load())
            if owner and owner["kind"] == WORKLOAD.name:
                self.enqueue((stored.key[0], owner["name"]))

    def set_up_changed(self, old: Stored | None = None, new: Stored | None = None) -> None:
        view = self.cluster.view
        for name in provisioning_checks(view):
            self.checks.enqueue(name)
            for key in view.store(WORKLOAD).keys_in(_by_check, name):
                self.enqueue(key)

    def state_changed(self, informer: Informer) -> None:
        if informer.store.synced != (informer in self._synced):
            self._synced ^= {informer}
            self.set_up_changed()


def _by_check(workload: Json) -> list[str]:
    return [] if is_finished(workload) else [check["name"] for check in checks_of(workload)]
