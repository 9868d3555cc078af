"""What `sbatch` and the manager agree on about the Secret that holds a job's exported values."""

# The answers to `kfleet.io/secret-check`. Any other says why a Secret would not reach the job.
SENT = "sent"
"""The manager may read the Secret, so it can send it to a worker and copy it."""
IN_PLACE = "in-place"
"""The job runs on the cluster that has the Secret, which kfleet may not read."""


def exports_name(job_name: str) -> str:
    return f"{job_name}-exports"
