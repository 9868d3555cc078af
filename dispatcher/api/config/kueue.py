"""The keys of Kueue's configuration that kfleet acts on, in the shape of v1beta2.

Durations are in seconds. A feature that is off is None.
"""

import difflib
from collections import Counter
from functools import cached_property
from typing import Annotated, Literal, Self, cast

from pydantic import AfterValidator, Field, field_validator, model_validator

from dispatcher.api.config.job_kinds import ExternalName
from dispatcher.api.config.settings import Settings
from dispatcher.api.config.values import (
    Count,
    DnsLabel,
    DnsName,
    Duration,
    LabelKey,
    LabelValue,
    PositiveDuration,
    Quantity,
    Section,
    Selector,
    Text,
)
from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.metadata.values import Strategy
from dispatcher.api.objects import editable
from dispatcher.api.types import LabelSelector, MutableLabelRequirement

NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name"
PreemptionStrategy = Literal["LessThanOrEqualToFinalShare", "LessThanInitialShare"]
_BOTH_STRATEGIES: list[PreemptionStrategy] = ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]
_DISPATCHERS: dict[str, Strategy] = {
    "": "all-at-once",
    "kueue.x-k8s.io/multikueue-dispatcher-all-at-once": "all-at-once",
    "kueue.x-k8s.io/multikueue-dispatcher-incremental": "incremental",
    "kfleet.io/cheapest-first": "cheapest-first",
}


class LeaderElection(Section):
    leader_elect: bool = True
    lease_duration: PositiveDuration = 15.0
    renew_deadline: PositiveDuration = 10.0
    retry_period: PositiveDuration = 2.0
    resource_lock: Literal["leases"] = "leases"
    resource_name: DnsName | None = None
    resource_namespace: DnsLabel | None = None

    @property
    def replica_role(self) -> str:
        """The label that Kueue's metrics have on the replica that does the work."""
        return "leader" if self.leader_elect else "standalone"

    @model_validator(mode="after")
    def _leader_stops_before_its_lease_lapses(self) -> Self:
        ordered = self.lease_duration > self.renew_deadline > 1.2 * self.retry_period
        if self.leader_elect and not ordered:
            raise ValueError(
                f"leaseDuration ({self.lease_duration:g}s) must be longer than renewDeadline "
                f"({self.renew_deadline:g}s), and that longer than 1.2 times retryPeriod "
                f"({self.retry_period:g}s)"
            )
        return self


class Integrations(Section):
    frameworks: list[Text] = Field(default=["batch/job"])
    external_frameworks: list[ExternalName] = Field(default_factory=list)
    label_keys_to_copy: list[LabelKey] = Field(default_factory=list)

    @field_validator("frameworks")
    @classmethod
    def _default_to_jobs(cls, frameworks: list[str]) -> list[str]:
        return list(dict.fromkeys(frameworks)) or ["batch/job"]


class RequeuingStrategy(Section):
    timestamp: Literal["Eviction", "Creation"] = "Eviction"
    backoff_limit_count: Count | None = None
    backoff_base_seconds: Count = 60
    backoff_max_seconds: Count = 3600


class WaitForPodsReady(Section):
    timeout: Duration = 1800.0
    block_admission: bool = False
    requeuing_strategy: RequeuingStrategy = RequeuingStrategy()
    stated_recovery_timeout: Duration | None = Field(default=None, alias="recoveryTimeout")

    @field_validator("timeout")
    @classmethod
    def _zero_means_default(cls, timeout: float) -> float:
        return timeout or 1800.0

    @property
    def recovery_timeout(self) -> float | None:
        """None when a job that loses a pod may take any time to recover."""
        if self.stated_recovery_timeout is None:
            return self.timeout
        return self.stated_recovery_timeout or None


class FairSharing(Section):
    preemption_strategies: list[PreemptionStrategy] = _BOTH_STRATEGIES

    @field_validator("preemption_strategies")
    @classmethod
    def _in_order(cls, strategies: list[PreemptionStrategy]) -> list[PreemptionStrategy]:
        if len(strategies) > 1 and strategies != _BOTH_STRATEGIES:
            raise ValueError(f"must be one strategy, or {' and then '.join(_BOTH_STRATEGIES)}")
        return strategies or _BOTH_STRATEGIES


class AdmissionFairSharing(Section):
    usage_half_life_time: Duration = 0.0
    usage_sampling_interval: Duration = 300.0
    resource_weights: dict[Text, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)

    @field_validator("usage_sampling_interval")
    @classmethod
    def _zero_means_default(cls, interval: float) -> float:
        return interval or 300.0


def _not_pods(name: str) -> str:
    if name == "pods":
        raise ValueError("pods is reserved for the number of pods; choose another name")
    return name


ResourceName = Annotated[Text, AfterValidator(_not_pods)]


class Transformation(Section):
    input: Text
    strategy: Literal["Retain", "Replace"] = "Retain"
    multiply_by: str = ""
    outputs: dict[ResourceName, Quantity] = Field(default_factory=dict)


class DeviceClassMapping(Section):
    name: ResourceName
    device_class_names: Annotated[list[DnsName], Field(min_length=1)]


class Resources(Section):
    exclude_resource_prefixes: list[Text] = Field(default_factory=list)
    transformations: list[Transformation] = Field(default_factory=list)
    device_class_mappings: list[DeviceClassMapping] = Field(default_factory=list)

    @property
    def device_classes(self) -> dict[str, str]:
        """The resource that each DeviceClass is mapped to."""
        return {
            device_class: mapping.name
            for mapping in self.device_class_mappings
            for device_class in mapping.device_class_names
        }

    @field_validator("device_class_mappings")
    @classmethod
    def _one_per_class(cls, mappings: list[DeviceClassMapping]) -> list[DeviceClassMapping]:
        classes = [name for mapping in mappings for name in mapping.device_class_names]
        if twice := next((name for name, count in Counter(classes).items() if count > 1), None):
            raise ValueError(f"has the DeviceClass {twice} twice")
        return mappings

    @field_validator("transformations")
    @classmethod
    def _one_per_input(cls, transformations: list[Transformation]) -> list[Transformation]:
        seen = set()
        for transformation in transformations:
            if transformation.input in seen:
                raise ValueError(f"has the input {transformation.input} twice")
            seen.add(transformation.input)
        return transformations


class LocalQueueMetrics(Section):
    enable: bool = True
    local_queue_selector: Selector | None = None


class Metrics(Section):
    bind_address: str = ""
    """Empty for no HTTPS port."""
    enable_cluster_queue_resources: bool = False
    local_queue_metrics: LocalQueueMetrics = LocalQueueMetrics()

    @field_validator("bind_address", mode="before")
    @classmethod
    def _zero_means_off(cls, address: object) -> object:
        return "" if str(address) == "0" else address


class IncrementalDispatcherConfig(Section):
    step_size: Annotated[int, Field(ge=1, lt=2**31)] = 3


class ExternalFramework(Section):
    name: ExternalName

    @property
    def framework(self) -> str:
        kind, _, group = self.name.split(".", 2)
        return f"{group}/{kind.lower()}"


class MultiKueue(Section):
    origin: LabelValue = "multikueue"
    gc_interval: Duration = 60.0
    """0 turns periodic orphan collection off."""
    worker_lost_timeout: Duration = 900.0
    dispatcher_name: str = ""
    incremental_dispatcher_config: IncrementalDispatcherConfig = IncrementalDispatcherConfig()
    external_frameworks: list[ExternalFramework] = Field(default_factory=list)

    @property
    def strategy(self) -> Strategy:
        """As in Kueue, a name that is not built in is that of an external dispatcher."""
        return _DISPATCHERS.get(self.dispatcher_name, "external")

    @field_validator("dispatcher_name")
    @classmethod
    def _not_a_misspelling(cls, name: str) -> str:
        """Taken for an external dispatcher's name, one would leave every job waiting."""
        near = difflib.get_close_matches(
            name[:100], [*_DISPATCHERS, *_DISPATCHERS.values()], 1, 0.9
        )
        if name not in _DISPATCHERS and (near or name.startswith("kfleet.io/")):
            raise ValueError(
                f"must be {', '.join(filter(None, _DISPATCHERS))}, or an external dispatcher's "
                "name such as example.com/dispatcher"
            )
        return name

    @field_validator("origin")
    @classmethod
    def _empty_means_default(cls, origin: str) -> str:
        return origin or "multikueue"


class WorkloadRetention(Section):
    after_finished: Duration | None = None
    after_deactivated_by_kueue: Duration | None = None


class ObjectRetentionPolicies(Section):
    workloads: WorkloadRetention = WorkloadRetention()


class Configuration(Section):
    namespace: DnsLabel = SYSTEM_NAMESPACE
    leader_election: LeaderElection = LeaderElection()
    integrations: Integrations = Integrations()
    manage_jobs_without_queue_name: bool = False
    stated_namespace_selector: Selector | None = Field(
        default=None, alias="managedJobsNamespaceSelector"
    )
    wait_for_pods_ready: WaitForPodsReady | None = None
    fair_sharing: FairSharing | None = None
    admission_fair_sharing: AdmissionFairSharing | None = None
    resources: Resources = Resources()
    metrics: Metrics = Metrics()
    multi_kueue: MultiKueue = MultiKueue()
    object_retention_policies: ObjectRetentionPolicies = ObjectRetentionPolicies()
    kfleet: Settings = Settings()

    @property
    def frameworks(self) -> list[str]:
        """The kinds of job to queue. One that `kfleet.jobKinds` declares need not be listed."""
        declared = (definition.framework for definition in self.kfleet.job_kinds)
        return list(dict.fromkeys([*self.integrations.frameworks, *declared]))

    def outside_system_namespaces(self, selector: LabelSelector | None) -> LabelSelector:
        """Narrows a namespace selector, so that kfleet can never keep a cluster from starting."""
        narrowed = editable(selector or LabelSelector())
        expressions = narrowed.get("matchExpressions") or []
        system = sorted({"kube-system", self.namespace})
        exclusion: MutableLabelRequirement = {
            "key": NAMESPACE_NAME_LABEL,
            "operator": "NotIn",
            "values": system,
        }
        if exclusion not in expressions:
            narrowed["matchExpressions"] = [*expressions, exclusion]
        return narrowed

    @cached_property
    def managed_jobs_namespace_selector(self) -> LabelSelector:
        stated = self.stated_namespace_selector
        return self.outside_system_namespaces(
            cast(LabelSelector, stated.to_json()) if stated else None
        )
