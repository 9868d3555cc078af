"""Translates the configuration into the settings that the pure packages take."""

from dispatcher.api.config import Configuration
from dispatcher.api.formats.quantity import parse_quantity
from dispatcher.jobframework.settings import PodsReadySettings, Settings
from dispatcher.scheduler import model
from dispatcher.scheduler.objects.settings import AdmissionSettings, Transformation
from dispatcher.server.process import Process


def lifecycle_settings(process: Process) -> Settings:
    configuration = process.configuration
    pods_ready = None
    if wait := configuration.wait_for_pods_ready:
        pods_ready = PodsReadySettings(
            timeout=wait.timeout,
            recovery_timeout=wait.recovery_timeout,
            backoff_base=wait.requeuing_strategy.backoff_base_seconds,
            backoff_max=wait.requeuing_strategy.backoff_max_seconds,
            backoff_limit=wait.requeuing_strategy.backoff_limit_count,
        )
    widened = configuration.manage_jobs_without_queue_name
    external = (name.split(".", 2) for name in configuration.integrations.external_frameworks)
    return Settings(
        manager=process.role == "manager",
        frameworks=frozenset(configuration.frameworks),
        external_kinds=frozenset((group, kind) for kind, _, group in external),
        unlabelled_namespaces=configuration.managed_jobs_namespace_selector if widened else None,
        label_keys_to_copy=tuple(configuration.integrations.label_keys_to_copy),
        pods_ready=pods_ready,
        namespace=process.namespace,
        replica_role=configuration.leader_election.replica_role,
    )


def admission_settings(configuration: Configuration) -> AdmissionSettings:
    fair, usage = configuration.fair_sharing, configuration.admission_fair_sharing
    pods_ready = configuration.wait_for_pods_ready
    engine = model.Settings(
        tuple(fair.preemption_strategies) if fair else (),
        model.UsageSettings(
            usage.usage_half_life_time, usage.usage_sampling_interval, usage.resource_weights
        )
        if usage
        else None,
    )
    transformations = {
        rule.input: Transformation(
            {output: parse_quantity(rate) for output, rate in rule.outputs.items()},
            rule.strategy == "Retain",
            rule.multiply_by,
        )
        for rule in configuration.resources.transformations
    }
    return AdmissionSettings(
        engine,
        tuple(configuration.resources.exclude_resource_prefixes),
        transformations,
        not pods_ready or pods_ready.requeuing_strategy.timestamp == "Eviction",
        pods_ready is not None and pods_ready.block_admission,
        node_failure_timeout=configuration.kfleet.node_failure_timeout,
        device_classes=configuration.resources.device_classes,
    )
