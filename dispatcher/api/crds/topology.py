"""Topology."""

from typing import Annotated

from dispatcher.api.crds.base import (
    ATOMIC,
    DISTINCT,
    Model,
    Resource,
    checked,
    rule,
    size,
)
from dispatcher.api.crds.common import LabelKey
from dispatcher.api.kinds import TOPOLOGY

_HOST_COMES_LAST = rule(
    "self.all(level, level.nodeLabel != 'kubernetes.io/hostname' || level == self[size(self) - 1])",
    "kubernetes.io/hostname must be the last level",
)
# An assignment names only its hosts, so it stays valid whatever becomes of the levels above them.
_KEEPS_HOSTS = rule(
    "self == oldSelf || self[size(self) - 1].nodeLabel == 'kubernetes.io/hostname'"
    " && oldSelf[size(oldSelf) - 1].nodeLabel == 'kubernetes.io/hostname'",
    "is immutable, unless kubernetes.io/hostname is and stays the last level",
)


class TopologyLevel(Model):
    node_label: LabelKey
    """The node label whose values tell this level's domains apart."""


class TopologySpec(Model):
    levels: Annotated[
        list[TopologyLevel], ATOMIC, size(1, 16), checked(_KEEPS_HOSTS, DISTINCT, _HOST_COMES_LAST)
    ]
    """From the widest to the narrowest, such as block, rack, host."""


class Topology(Resource):
    """How nodes nest into domains that are close on the network."""

    spec: TopologySpec

    api_kind = TOPOLOGY
    short_names = ("topo",)
