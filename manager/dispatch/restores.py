"""Runs the detection of restores: the stamps on the manager's cluster and on each worker."""

import time
from functools import partial

from dispatcher.api.kinds import LEASE
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.runner import Controller
from dispatcher.multicluster.restores import detection
from dispatcher.multicluster.view import RaceView


def manager_stamper(cluster: Cluster, view: RaceView) -> Controller[str]:
    decide = partial(detection.decide_manager_stamp, view)
    stamper: Controller[str] = Controller("history", cluster, decide, concurrency=1)
    stamper.enqueue(detection.MANAGER_LEASE)
    return stamper


def worker_stamper(cluster: Cluster, view: RaceView, name: str) -> Controller[str]:
    decide = partial(detection.decide_worker_stamp, view)
    stamper: Controller[str] = Controller("history", cluster, decide, concurrency=1)
    stamper.enqueue(name)
    return stamper


async def record_restore(cluster: Cluster, view: RaceView) -> None:
    """Leaves word for the next leader, which may have no worker that can show the restore."""
    live = await cluster.client.get(LEASE, view.settings.namespace, detection.MANAGER_LEASE)
    if write := detection.record_witnessed_restore(view, live, time.time()):
        await cluster.execute(write)
