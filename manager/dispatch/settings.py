"""Translates the configuration into the settings that `dispatcher.multicluster` takes."""

from dispatcher.api.config import Configuration
from dispatcher.api.kinds import NAMESPACE
from dispatcher.api.store import ClusterView
from dispatcher.multicluster.core.settings import (
    DispatchSettings,
    PlacementSettings,
    RetentionSettings,
)
from dispatcher.server.process import Process

_WEEK = 7 * 86_400.0


def manager_id(view: ClusterView) -> str:
    """Returns the UID of the manager's kube-system namespace. The caches must be synced."""
    system = view.store(NAMESPACE).get(("", "kube-system"))
    if system is None:
        raise RuntimeError("the manager's cluster has no kube-system namespace")
    return system.uid


def dispatch_settings(process: Process, *, admits: bool = True) -> DispatchSettings:
    configuration, own = process.configuration, process.configuration.kfleet
    return DispatchSettings(
        job_kinds=process.job_kinds,
        disabled_job_kinds=process.disabled_job_kinds,
        manager_id=manager_id(process.cluster.view),
        origin=configuration.multi_kueue.origin,
        namespace=process.namespace,
        admits=admits,
        device_classes=tuple(configuration.resources.device_classes.items()),
        on_worker_loss=own.on_worker_loss,
        worker_lost_timeout=configuration.multi_kueue.worker_lost_timeout,
        backoff_base=own.retry.backoff_base,
        backoff_max=own.retry.backoff_max,
        rejection_backoff_base=own.retry.rejection_backoff_base,
        rejection_backoff_max=own.retry.rejection_backoff_max,
        stop_timeout=own.stop_patience,
        fence_margin=own.fence_margin,
        mass_loss_fraction=own.mass_loss.fraction,
        moves_per_minute=own.mass_loss.moves_per_minute,
        stop_unknown_jobs_after=own.stop_unknown_jobs_after,
        outputs_timeout=own.transfer.outputs_timeout,
        keep=keep_settings(configuration),
        placing=placing_settings(configuration),
    )


def placing_settings(configuration: Configuration) -> PlacementSettings:
    own = configuration.kfleet.placement
    return PlacementSettings(
        strategy=configuration.multi_kueue.strategy,
        step=configuration.multi_kueue.incremental_dispatcher_config.step_size,
        wait=own.strategy_wait,
        preference_wait=own.preference_wait,
        head_start=own.head_start,
        rotation_interval=own.rotation_interval,
        preemption_gate=own.one_victim,
        preemption_wait=own.preemption_wait,
        preemption_timeout=own.preemption_timeout,
        drain_moves_per_minute=own.drain_moves_per_minute,
        start_timeout=own.start_timeout,
    )


def keep_settings(configuration: Configuration) -> RetentionSettings:
    own = configuration.kfleet
    failed_for = own.keep_failed_for
    if failed_for is None:
        failed_for = max(own.keep_finished_for, _WEEK) if own.keep_finished_for else 0.0
    return RetentionSettings(own.keep_finished_for, failed_for, own.keep_finished_per_worker)
