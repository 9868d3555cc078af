"""The versions of each worker's Kubernetes and agent, as last seen."""

from dispatcher.api import keys
from dispatcher.api.kinds import LEASE
from dispatcher.api.objects import Json, annotations_of
from dispatcher.multicluster.recovery.fence import AGENT_LEASE
from dispatcher.server.process import Process
from manager.clusters.registry import Workers

_LONGEST = 64


def worker_versions(process: Process, workers: Workers) -> Json:
    versions: Json = {name: {"state": workers.health(name).state} for name in workers.names()}
    for worker in workers:
        seen = versions.get(worker.name, {})
        if worker.version:
            seen["kubernetes"] = "{}.{}".format(*worker.version)
        if heartbeat := worker.cluster.view.get(LEASE, process.namespace, AGENT_LEASE):
            seen["version"] = annotations_of(heartbeat).get(keys.VERSION, "")[:_LONGEST]
    return versions
