"""ResourceFlavor."""

from typing import Annotated

from dispatcher.api.crds.base import ATOMIC_MAP, Model, Resource, rule, size, unchanged
from dispatcher.api.crds.common import ObjectName, Taints, Tolerations
from dispatcher.api.kinds import RESOURCE_FLAVOR


class ResourceFlavorSpec(Model):
    node_labels: Annotated[dict[str, str] | None, ATOMIC_MAP, size(0, 8)] = None
    """The labels of this flavor's nodes. Admitted pods get them as a node selector."""
    node_taints: Taints = None
    """Only pods that tolerate these may use the flavor."""
    tolerations: Tolerations = None
    """Added to the pods that are admitted in this flavor."""
    topology_name: ObjectName | None = None
    """The Topology by which pods are placed on this flavor's nodes."""

    rules = (
        rule(
            "!has(self.topologyName) || has(self.nodeLabels) && size(self.nodeLabels) > 0",
            "a flavor with a topologyName needs at least one node label",
            "nodeLabels",
        ),
        rule(
            f"!has(oldSelf.topologyName) || {unchanged('topologyName')}",
            "is immutable once the flavor has a topologyName",
            "topologyName",
        ),
    )


class ResourceFlavor(Resource):
    """One sort of node, such as spot instances or one GPU model."""

    spec: ResourceFlavorSpec | None = None

    api_kind = RESOURCE_FLAVOR
    short_names = ("flavor", "flavors", "rf")
