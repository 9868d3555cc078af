"""Wires the aggregated API, and the copying of workers' warnings."""

from dataclasses import dataclass

from dispatcher.api.reports.visibility import API_SERVICE_NAME
from dispatcher.server.process import Process
from manager.apiserver.archive_link import ArchiveLink
from manager.apiserver.estimates import Estimates
from manager.apiserver.forwarding import Forwarder
from manager.apiserver.front_proxy import Authenticator
from manager.apiserver.pod_access.routes import PodAccess
from manager.apiserver.pod_access.targets import Targets
from manager.apiserver.pod_access.tunnels import Tunnels
from manager.apiserver.positions import Positions
from manager.apiserver.registration import NAME, FrontProxySettings, Registration
from manager.apiserver.runs import Runs
from manager.apiserver.server import Server, archive_routes
from manager.apiserver.visibility import Visibility
from manager.apiserver.warning_events import WarningEvents
from manager.clusters.registry import Workers


@dataclass(frozen=True, slots=True)
class PodReach:
    """What the kubelet endpoint of virtual Nodes shares with this API."""

    runs: Runs
    tunnels: Tunnels


def setup(process: Process, workers: Workers, archive: ArchiveLink) -> PodReach:
    job_kinds = process.job_kinds
    process.when_leading("workers' warnings", WarningEvents(process, workers, job_kinds).run)

    runs, tunnels = Runs(process, workers, job_kinds, archive), Tunnels()
    authenticator = Authenticator()
    front_proxy = FrontProxySettings(process, authenticator)
    serves = process.configuration.kfleet.user_api
    # Under --no-admission, Kueue serves its visibility API itself.
    for name, enabled in ((NAME, serves), (API_SERVICE_NAME, serves and process.admission)):
        registration = Registration(process, front_proxy, name, enabled=enabled)
        process.when_leading(f"registration of {name}", registration.run)
        if enabled:
            process.always(f"succession of {name}", registration.stand_by)
    if serves:
        process.always("front proxy", front_proxy.follow)
        positions = Positions(process)
        server = Server(authenticator, runs, positions, Estimates(process))
        process.user_api_routes += server.routes()
        process.user_api_routes += server.visibility_routes(
            Visibility(process.cluster.view, positions)
        )
        process.user_api_routes += archive_routes(Forwarder(authenticator, archive))
        targets = Targets(process.cluster.view, workers, job_kinds)
        process.user_api_routes += PodAccess(
            process.cluster, authenticator, targets, tunnels
        ).routes()
    return PodReach(runs, tunnels)
