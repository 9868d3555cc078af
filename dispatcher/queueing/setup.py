"""Wires the controllers and webhooks that every cluster runs."""

from dispatcher.queueing import (
    admission_loop,
    disruptions,
    edit_webhook,
    exported_values,
    forgery_webhooks,
    job_controller,
    job_webhook,
    key_webhooks,
    numbered_jobs,
    object_webhooks,
    policy_webhooks,
    provisioning,
    untracking_webhook,
)
from dispatcher.runtime.process import Process


def setup(process: Process) -> None:
    """Each module's `setup` minds `process.admission` for itself."""
    object_webhooks.setup(process)
    key_webhooks.setup(process)
    policy_webhooks.setup(process)
    job_webhook.setup(process)
    edit_webhook.setup(process)
    forgery_webhooks.setup(process)
    untracking_webhook.setup(process)
    job_controller.setup(process)
    disruptions.setup(process)
    admission_loop.setup(process)
    provisioning.setup(process)
    numbered_jobs.setup(process)
    exported_values.setup(process)
