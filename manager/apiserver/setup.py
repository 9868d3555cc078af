"""Wires the aggregated API, the saved log tails, and the copying of workers' warnings."""

from dataclasses import dataclass

from dispatcher.multicluster.core.settings import RetentionSettings
from dispatcher.server.process import Process
from manager.apiserver.archive_link import ArchiveLink
from manager.apiserver.estimates import Estimates
from manager.apiserver.forwarding import Forwarder
from manager.apiserver.front_proxy import Authenticator
from manager.apiserver.pod_access.routes import PodAccess
from manager.apiserver.pod_access.targets import Targets
from manager.apiserver.pod_access.tunnels import Tunnels
from manager.apiserver.positions import Positions
from manager.apiserver.registration import Registration
from manager.apiserver.runs import Runs
from manager.apiserver.server import Server, archive_routes
from manager.apiserver.tails import Tails
from manager.apiserver.warning_events import WarningEvents
from manager.clusters.registry import Workers
from manager.dispatch.settings import keep_settings


@dataclass(frozen=True, slots=True)
class PodReach:
    """What the kubelet endpoint of virtual Nodes shares with this API."""

    runs: Runs
    tunnels: Tunnels


def setup(process: Process, workers: Workers, archive: ArchiveLink) -> PodReach:
    job_kinds = process.job_kinds
    process.when_leading("workers' warnings", WarningEvents(process, workers, job_kinds).run)

    runs, tunnels = Runs(process, workers, job_kinds), Tunnels()
    authenticator = Authenticator()
    registration = Registration(process, authenticator)
    process.when_leading("user API registration", registration.run)
    serves = process.configuration.kfleet.user_api
    if serves:
        process.always("front proxy", registration.follow_front_proxy)
        process.always("user API succession", registration.stand_by)
        process.user_api_routes += Server(
            authenticator, runs, Positions(process), Estimates(process)
        ).routes()
        process.user_api_routes += archive_routes(Forwarder(authenticator, archive))
        targets = Targets(process.cluster.view, workers, job_kinds)
        process.user_api_routes += PodAccess(
            process.cluster, authenticator, targets, tunnels
        ).routes()

    # With no way to read them no tail is kept, and those from before are deleted.
    tails = Tails(
        process, workers, keep_settings(process.configuration) if serves else RetentionSettings()
    )
    for job_kind in job_kinds:
        process.cluster.informers[job_kind.kind].on_change(tails.job_changed)
    process.when_leading("log tails", tails.run)
    return PodReach(runs, tunnels)
