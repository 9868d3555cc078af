"""How mirror pods and virtual Nodes are named and marked."""

from dispatcher.api import keys
from dispatcher.api.objects import labels_of
from dispatcher.api.types import HasMetadata, Pod

NODE_SUFFIX = ".virtual.kfleet.io"
"""Admission policies know a virtual Node by its name, which nobody can change."""
DELETION_WEBHOOK = "mirror-deletions"


def node_name(worker: str) -> str:
    return worker + NODE_SUFFIX


def worker_of(pod: Pod) -> str:
    """The worker to whose virtual Node the pod is bound, or an empty string."""
    node = pod["spec"].get("nodeName", "")
    return node.removesuffix(NODE_SUFFIX) if node.endswith(NODE_SUFFIX) else ""


def is_mirror(pod: HasMetadata) -> bool:
    """Whether a pod on the manager only stands for one on a worker."""
    return keys.MIRROR in labels_of(pod)
