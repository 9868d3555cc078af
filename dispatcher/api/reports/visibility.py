"""The names of Kueue's visibility API, which the manager serves beside its own."""

from typing import Any

from dispatcher.api.kinds import Kind

GROUP = "visibility.kueue.x-k8s.io"
VERSION = "v1beta2"
API_SERVICE_NAME = f"{VERSION}.{GROUP}"
PENDING = "pendingworkloads"
"""The one subresource of both kinds."""

VISIBLE_CLUSTER_QUEUE: Kind[Any] = Kind(GROUP, VERSION, "ClusterQueue", "clusterqueues", False)
VISIBLE_LOCAL_QUEUE: Kind[Any] = Kind(GROUP, VERSION, "LocalQueue", "localqueues", True)
