"""Wires the controllers and webhooks that every cluster runs."""

from dispatcher.queueing import (
    disruptions,
    exported_values,
    job_controller,
    numbered_jobs,
    provisioning,
)
from dispatcher.queueing.admission import cycle
from dispatcher.server.process import Process
from dispatcher.webhooks import forgery, job_edits, jobs, keys, managed_fields, objects, policy
from dispatcher.webhooks.webhook import Webhook


def setup(process: Process) -> None:
    """Each module's `setup` minds `process.admission` for itself."""
    for webhook in _webhooks(process):
        process.add_webhook(webhook)
    job_controller.setup(process)
    disruptions.setup(process)
    cycle.setup(process)
    provisioning.setup(process)
    numbered_jobs.setup(process)
    exported_values.setup(process)


def _webhooks(process: Process) -> list[Webhook]:
    cluster, configuration = process.cluster, process.configuration
    settings = job_controller.lifecycle_settings(process)
    job_kinds = job_controller.enabled_job_kinds(process)
    webhooks = policy.policy_webhooks(cluster, settings) if settings.manager else []
    if process.admission:
        webhooks += objects.validation_webhooks(cluster, configuration)
        webhooks += keys.key_webhooks()
        webhooks += jobs.queueing_webhooks(cluster, settings, job_kinds, configuration)
        webhooks += job_edits.edit_webhooks(cluster.view, job_kinds)
        if configuration.manage_jobs_without_queue_name:
            webhooks += forgery.owner_webhooks(job_kinds)
        if settings.manager:
            webhooks.append(managed_fields.CLEAR_MANAGED_FIELDS)
    elif settings.manager:
        webhooks += jobs.routing_webhooks(cluster, settings, job_kinds)
        webhooks += job_edits.edit_webhooks(cluster.view, job_kinds)
    return [*webhooks, *forgery.reserved_key_webhooks(job_kinds)]
