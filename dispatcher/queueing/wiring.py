"""The controllers and webhooks that every cluster runs.

With `--no-admission`, a stock Kueue makes the Workloads, admits them and starts the jobs. The two
lists here are where that leaves kfleet's own parts out.
"""

from dispatcher.api.kinds import JOB, POD_JOB
from dispatcher.controller.declaration import AnyController
from dispatcher.queueing.admission.cycle import Admission, DispatchHook
from dispatcher.queueing.disruptions import disruption_controllers
from dispatcher.queueing.exported_values import exported_values_controller, secret_check_webhook
from dispatcher.queueing.interactive_jobs import interactive_jobs_controller
from dispatcher.queueing.job_controller import job_controller, workload_controller
from dispatcher.queueing.numbered_jobs import numbered_jobs_controller
from dispatcher.queueing.plain_pods import plain_pods_controller
from dispatcher.queueing.provisioning import provisioning_controllers
from dispatcher.queueing.retention import retention_controllers
from dispatcher.queueing.settings import lifecycle_settings
from dispatcher.server.process import Process
from dispatcher.webhooks import forgery, job_edits, jobs, keys, managed_fields, objects, policy
from dispatcher.webhooks.pods import pod_webhook
from dispatcher.webhooks.time_limits import time_limit_webhooks
from dispatcher.webhooks.unqueued_kinds import refusal_webhook
from dispatcher.webhooks.webhook import Webhook


def controllers(process: Process, dispatch: DispatchHook | None = None) -> list[AnyController]:
    view, job_kinds, admits = process.cluster.view, process.job_kinds, process.admission
    listed: list[AnyController] = [*disruption_controllers(view, job_kinds, admits=admits)]
    if admits:
        settings = lifecycle_settings(process)
        listed += [
            workload_controller(view, settings),
            *(job_controller(view, settings, job_kind) for job_kind in job_kinds),
            *Admission(process, dispatch).controllers(),
            *provisioning_controllers(view),
            *retention_controllers(view, process.configuration),
        ]
    if queues_pods(process):
        listed.append(plain_pods_controller(view))
    if _queues_batch_jobs(process):
        listed.append(numbered_jobs_controller(view, admits=admits))
        listed.append(interactive_jobs_controller(view, admits=admits))
        if process.role == "manager":
            listed.append(exported_values_controller(view))
    return listed


def webhooks(process: Process) -> list[Webhook]:
    cluster, configuration = process.cluster, process.configuration
    settings = lifecycle_settings(process)
    job_kinds = process.job_kinds
    listed = policy.policy_webhooks(cluster, settings) if settings.manager else []
    if process.admission or settings.manager:
        listed += time_limit_webhooks(cluster, settings, job_kinds)
    if process.admission:
        listed += objects.validation_webhooks(cluster, configuration)
        listed += keys.key_webhooks()
        listed.append(refusal_webhook(settings, process.disabled_job_kinds))
        listed += jobs.queueing_webhooks(cluster, settings, job_kinds, configuration)
        listed += job_edits.edit_webhooks(cluster.view, job_kinds)
        if configuration.manage_jobs_without_queue_name:
            listed += forgery.owner_webhooks(job_kinds)
        if settings.manager:
            listed.append(managed_fields.CLEAR_MANAGED_FIELDS)
    elif settings.manager:
        listed += jobs.routing_webhooks(cluster, settings, job_kinds)
        listed += job_edits.edit_webhooks(cluster.view, job_kinds)
    listed += forgery.reserved_key_webhooks(job_kinds)
    if queues_pods(process):
        has_virtual_nodes = configuration.kfleet.virtual_nodes.enabled
        listed.append(pod_webhook(cluster, has_virtual_nodes=has_virtual_nodes))
    if _queues_batch_jobs(process) and (process.admission or settings.manager):
        listed.append(secret_check_webhook(cluster, is_manager=settings.manager))
    return listed


def queues_pods(process: Process) -> bool:
    """Beside a stock Kueue, plain Pods are left to it."""
    return process.admission and any(job_kind.kind is POD_JOB for job_kind in process.job_kinds)


def _queues_batch_jobs(process: Process) -> bool:
    return any(job_kind.kind is JOB for job_kind in process.job_kinds)
