"""What would let a worker run a job that it has rejected, by the words of the cause."""

import re

_ASK = "Ask an administrator"

# The first that matches is used, so a general rule follows the particular ones.
_RULES = (
    (
        r"no PriorityClass with name (\S+) was found",
        _ASK + " to create PriorityClass {0} on the worker, or submit the job without it.",
    ),
    (
        r'RuntimeClass "([^"]+)" not found',
        _ASK + " to create RuntimeClass {0} on the worker, or submit the job without it.",
    ),
    (
        r"failed quota: ([\w.-]+): must specify",
        "Give every container the requests and limits that ResourceQuota {0} demands.",
    ),
    (
        r"exceeded quota: ([\w.-]+)",
        _ASK + " to raise ResourceQuota {0} on the worker, or ask for less.",
    ),
    (
        r'violates PodSecurity "(\w+)',
        "Change the pods to meet the Pod Security level {0}, or ask an administrator to relax it.",
    ),
    (
        r"forbids the job's pods: .*may not list Events",
        _ASK + " to read the job's FailedCreate Events on the worker, and to let kfleet list them.",
    ),
    (
        r"forbids the job's pods|the worker refused the (?:Job|PyTorchJob)",
        "Change the job to meet the worker's policy, or ask an administrator for an exception.",
    ),
    (
        r"made from ResourceClaimTemplate ([^\s,]+)",
        _ASK + " to create ResourceClaimTemplate {0} in the job's namespace on the worker.",
    ),
    (
        r"its pods cannot be scheduled",
        "Ask for less per pod, or check the pods' nodeSelector, tolerations and schedulerName.",
    ),
    (
        r"it cannot pull the image",
        "Check the image's name and tag, and that the worker may pull it.",
    ),
    (
        r"its pods cannot start",
        "Check the pods' volumes, environment and securityContext against what the worker has.",
    ),
    (
        r"no (Job controller|operator) has created the (\w+)'s pods",
        _ASK + " whether the worker's {0} for {1}s is running.",
    ),
    (
        r"has (?:not )?started the job",
        _ASK + " whether the worker's kfleet agent or Kueue is running, and serves this kind.",
    ),
    (
        r"waitForPodsReady timeout",
        "Check the pods' readiness probes, or ask an administrator for a longer timeout there.",
    ),
    (
        r"would run the job without",
        "Remove that field from the job, or ask an administrator to upgrade the worker.",
    ),
    (
        r"only a kfleet agent admits a rewritten job",
        "Submit the job as the worker would rewrite it, or ask an administrator to have kfleet's "
        "agent admit there.",
    ),
    (
        r"rewrites the job differently each time",
        _ASK + " to upgrade the worker's kfleet agent, or to exempt the job from its webhook.",
    ),
    (r"LimitRange", "Keep the containers' requests and limits within the worker's LimitRange."),
)


def remedy_for(cause: str) -> str:
    """Empty if none is known."""
    for pattern, remedy in _RULES:
        if found := re.search(pattern, cause):
            return remedy.format(*found.groups())
    return ""
