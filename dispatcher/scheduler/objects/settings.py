"""The part of the configuration that admission acts on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from dispatcher.scheduler.model import Settings


@dataclass(frozen=True, slots=True)
class Transformation:
    """An entry of `resources.transformations`, which charges a request to other resources."""

    outputs: Mapping[str, Fraction]
    """How much of each output resource is charged for one unit of the input."""
    retain: bool = True
    multiply_by: str = ""


@dataclass(frozen=True, slots=True)
class AdmissionSettings:
    engine: Settings = field(default_factory=Settings)
    excluded_prefixes: tuple[str, ...] = ()
    transformations: Mapping[str, Transformation] = field(default_factory=dict)
    """The transformations, by input resource."""
    requeue_at_eviction_time: bool = True
    """Whether a Workload whose pods were not ready in time goes to the back of its queue."""
    block_until_pods_ready: bool = False
    node_failure_timeout: float = 30.0
    device_classes: Mapping[str, str] = field(default_factory=dict)
    """The resource as which the devices of each DeviceClass are charged."""
