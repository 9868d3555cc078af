"""Topology."""

from typing import Annotated

from dispatcher.api.crds.base import (
    ATOMIC,
    DISTINCT,
    IMMUTABLE,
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


class TopologyLevel(Model):
    node_label: LabelKey
    """The node label whose values tell this level's domains apart."""


class TopologySpec(Model):
    levels: Annotated[
        list[TopologyLevel], ATOMIC, size(1, 16), checked(IMMUTABLE, DISTINCT, _HOST_COMES_LAST)
    ]
    """From the widest to the narrowest, such as block, rack, host."""


class Topology(Resource):
    """How nodes nest into domains that are close on the network."""

    spec: TopologySpec

    api_kind = TOPOLOGY
    short_names = ("topo",)
