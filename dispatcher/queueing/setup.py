"""Wires the controllers and webhooks that every cluster runs."""

from dispatcher.queueing import (
    admission_loop,
    disruptions,
    exported_values,
    job_controller,
    numbered_jobs,
    provisioning,
)
from dispatcher.server.process import Process
from dispatcher.webhooks import forgery, job_edits, jobs, keys, managed_fields, objects, policy


def setup(process: Process) -> None:
    """Each module's `setup` minds `process.admission` for itself."""
    objects.setup(process)
    keys.setup(process)
    policy.setup(process)
    jobs.setup(process)
    job_edits.setup(process)
    forgery.setup(process)
    managed_fields.setup(process)
    job_controller.setup(process)
    disruptions.setup(process)
    admission_loop.setup(process)
    provisioning.setup(process)
    numbered_jobs.setup(process)
    exported_values.setup(process)
