"""Makes the files and the time limit of a resubmitted script or sweep agree with its new size."""

import math
from collections.abc import Mapping
from dataclasses import replace

from dispatcher.api import keys
from dispatcher.api.formats.quantity import parse_quantity
from dispatcher.api.objects import clone, labels_of
from kfleet.client.batch.manifest import LAUNCHER, assignments, repeated, set_deadline
from kfleet.client.submit import drafts
from kfleet.client.submit.build import GPU, parse_time_limit
from kfleet.client.submit.options import PodOptions, QueueOptions


def resize_draft(draft: drafts.Draft, pod: PodOptions, queueing: QueueOptions) -> drafts.Draft:
    """Takes a draft whose main container has its new resources, and edits its Job in place."""
    job, info = draft.job, drafts.read_submission_info(draft.job)
    spec, is_script = job["spec"]["template"]["spec"], "script" in draft.files
    settings: dict[str, object] = {}
    variables: dict[str, object] = {}
    if queueing.name:
        info = replace(info, name=queueing.name)
        settings["job_name"] = variables["SLURM_JOB_NAME"] = queueing.name
    if queueing.queue:
        variables["SLURM_JOB_PARTITION"] = labels_of(job)[keys.QUEUE_NAME]
    if queueing.time:
        info = replace(info, seconds=parse_time_limit(queueing.time))
        settings["time_limit"] = spec["activeDeadlineSeconds"] = info.seconds
        job["metadata"]["labels"].pop(keys.MAX_EXECUTION_SECONDS, None)
        if is_script:
            del spec["activeDeadlineSeconds"]
            set_deadline(job, info.seconds)
    if not is_script:
        return drafts.new_draft(job, info, draft.files)
    resources = drafts.main_container(job).setdefault("resources", {})
    for container in spec.get("initContainers") or ():
        if container["name"] == LAUNCHER:
            container["resources"] = clone(resources)
    requests = resources.get("requests") or {}
    nodes = 1 if draft.is_array else job["spec"]["completions"]
    unset = []
    if pod.cpu or "cpu" in pod.requests:
        cpus = settings["node_cpus"] = _amount(requests, "cpu")
        share = settings["task_cpus"] = max(1, cpus // math.ceil(info.tasks / nodes))
        variables |= {"SLURM_CPUS_ON_NODE": cpus, "SLURM_CPUS_PER_TASK": share}
        variables["SLURM_JOB_CPUS_PER_NODE"] = repeated([cpus] * nodes)
    if pod.memory or "memory" in pod.requests:
        variables["SLURM_MEM_PER_NODE"] = _amount(requests, "memory", 2**20)
        unset += ["SLURM_MEM_PER_CPU", "SLURM_MEM_PER_GPU"]
    if pod.gpu or GPU in pod.requests:
        gpus, settings["task_gpus"] = _amount(requests, GPU), 0
        variables |= {"SLURM_GPUS_ON_NODE": gpus} if gpus else {}
        unset += ["SLURM_GPUS", "SLURM_GPUS_ON_NODE", "SLURM_GPUS_PER_NODE", "SLURM_GPUS_PER_TASK"]
    # Both files are shell scripts, in which a later line wins.
    unsetting = f"unset {' '.join(unset)}\n".encode() if unset else b""
    files = draft.files | {
        "settings": draft.files["settings"] + assignments("", settings),
        "environment": draft.files["environment"] + unsetting + assignments("export ", variables),
    }
    return drafts.new_draft(job, info, files)


def _amount(requests: Mapping[str, str | int | float], resource: str, unit: int = 1) -> int:
    return math.ceil(parse_quantity(requests.get(resource, 0)) / unit)
