"""The manager's controllers. The simulation runs this same list."""

from dispatcher.controller.declaration import AnyController, PerWorker
from dispatcher.queueing import wiring as queueing
from dispatcher.server.process import Process
from manager.clusters.registry import Workers
from manager.clusters.status import check_status_controller, worker_status_controller
from manager.dispatch.arrays import array_controllers
from manager.dispatch.dispatcher import ArchiveHealth, Dispatcher
from manager.dispatch.settings import dispatch_settings
from manager.fleet.fleet_view import FleetView
from manager.fleet.heartbeat import heartbeat_controller
from manager.fleet.stated_quota import remainder_controller, stated_quota_controller
from manager.limits import Limits
from manager.propagation.claim_cleanup import ClaimCleanup
from manager.propagation.pod_security import pod_security_controller


def controllers(
    process: Process, workers: Workers, archive: ArchiveHealth | None = None
) -> list[AnyController]:
    view = process.cluster.view
    dispatch = Dispatcher(
        process, workers, lambda: dispatch_settings(process, admits=process.admission)
    )
    limits = Limits(process, dispatch)
    if archive:
        dispatch.follow_archive(archive)
    process.record_restore = dispatch.record_restore
    process.dispatch_view = dispatch.current_view
    return [
        # Its handlers come first, so that the others count on no budget that is out of date.
        *limits.controllers(),
        dispatch.placement_controller(),
        dispatch.manager_stamp_controller(),
        *array_controllers(process, dispatch),
        PerWorker(dispatch.remote_controller),
        PerWorker(dispatch.resync_controller),
        PerWorker(dispatch.fence_controller),
        PerWorker(dispatch.worker_stamp_controller),
        *([PerWorker(dispatch.node_questions.declare)] if dispatch.node_questions else []),
        *queueing.controllers(process, dispatch.admission_hook(limits.gate)),
        worker_status_controller(view, workers.health),
        check_status_controller(view),
        FleetView(process, workers, dispatch).controller(),
        stated_quota_controller(view, workers),
        remainder_controller(view),
        heartbeat_controller(process),
        ClaimCleanup(process, workers).controller(),
        pod_security_controller(view, workers),
    ]
