"""Runs the life cycle's decisions: one controller for Workloads, and one for each kind of job."""

from collections.abc import Callable
from functools import partial

from dispatcher.api.kinds import ADMISSION_CHECK, Kind
from dispatcher.api.objects import Json, Key
from dispatcher.api.store import Stored
from dispatcher.jobs.kind import JobKind
from dispatcher.jobs.registry import JOB_KINDS
from dispatcher.kube.cluster import Cluster
from dispatcher.kube.controller import Controller
from dispatcher.lifecycle.job_decision import decide_job
from dispatcher.lifecycle.settings import PodsReadySettings, Settings
from dispatcher.lifecycle.wakes import WAKE_JOBS, WAKE_WORKLOADS, jobs_to_wake, workloads_to_wake
from dispatcher.lifecycle.workload_decision import decide_workload
from dispatcher.runtime.process import Process


def setup(process: Process) -> None:
    if not process.admission:
        return
    cluster, settings = process.cluster, lifecycle_settings(process)
    view = cluster.view
    cluster.watch(ADMISSION_CHECK)

    workloads: Controller[Key] = Controller(
        "workloads", cluster, partial(decide_workload, view, settings)
    )
    for kind in WAKE_WORKLOADS:
        _wake_on(cluster, kind, workloads, partial(workloads_to_wake, view, kind))
    process.when_leading("workloads", workloads.run)

    for job_kind in enabled_job_kinds(process):
        name = job_kind.kind.plural
        jobs: Controller[Key] = Controller(
            name, cluster, partial(decide_job, view, settings, job_kind)
        )
        for kind in (job_kind.kind, *WAKE_JOBS):
            _wake_on(cluster, kind, jobs, partial(jobs_to_wake, view, job_kind, kind))
        process.when_leading(name, jobs.run)


def enabled_job_kinds(process: Process) -> list[JobKind]:
    frameworks = process.configuration.integrations.frameworks
    return [JOB_KINDS[framework] for framework in frameworks if framework in JOB_KINDS]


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
    return Settings(
        manager=process.role == "manager",
        frameworks=frozenset(configuration.integrations.frameworks),
        unlabelled_namespaces=configuration.managed_jobs_namespace_selector if widened else None,
        label_keys_to_copy=tuple(configuration.integrations.label_keys_to_copy),
        pods_ready=pods_ready,
    )


def _wake_on(
    cluster: Cluster,
    kind: Kind,
    controller: Controller[Key],
    keys_for: Callable[[Json | None, Json | None], list[Key]],
) -> None:
    def wake(old: Stored | None, new: Stored | None) -> None:
        for key in keys_for(old.load() if old else None, new.load() if new else None):
            controller.enqueue(key)

    cluster.watch(kind).on_change(wake)
