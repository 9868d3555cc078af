"""Runs the detection of restores: the stamps on the manager's cluster and on each worker."""

import time
from functools import partial

from dispatcher.api.kinds import LEASE
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.runner import Controller
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.recovery import restore_detection


def manager_stamper(cluster: Cluster, view: DispatchView) -> Controller[str]:
    decide = partial(restore_detection.decide_manager_stamp, view)
    stamper: Controller[str] = Controller("history", cluster, decide, concurrency=1)
    stamper.enqueue(restore_detection.MANAGER_LEASE)
    return stamper


def worker_stamper(cluster: Cluster, view: DispatchView, name: str) -> Controller[str]:
    decide = partial(restore_detection.decide_worker_stamp, view)
    stamper: Controller[str] = Controller("history", cluster, decide, concurrency=1)
    stamper.enqueue(name)
    return stamper


async def record_restore(cluster: Cluster, view: DispatchView) -> None:
    """Leaves word for the next leader, which may have no worker that can show the restore."""
    live = await cluster.client.get(LEASE, view.settings.namespace, restore_detection.MANAGER_LEASE)
    if write := restore_detection.record_witnessed_restore(view, live, time.time()):
        await cluster.execute(write)
